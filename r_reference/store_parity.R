# Stores what the real DistatisR gives from each of its functions other than the fit itself.
# From the top of the repository:
#
#   Rscript r_reference/store_parity.R
#
# The tests also source this file, to derive the same results from the installed DistatisR.

parity_inputs <- function() {
  set.seed(2007)
  items <- paste0("item", 1:7)
  shared <- matrix(rnorm(21), 7, dimnames = list(items, NULL))
  view <- function(name) (shared + rnorm(21, sd = 0.6)) * runif(1, 0.5, 3)
  cube <- function(names) {
    sapply(names, function(name) as.matrix(dist(view(name))), simplify = "array")
  }
  texts <- c("Sweet, fruity", "dry;very DRY", "it's full-bodied", "3.5 stars", "sweet", "dry")
  list(
    active = cube(LETTERS[1:6]),
    extra = cube(c("X", "Y")),
    groups = c("a", "a", "b", "a", "b", "c"),
    counts = matrix(rpois(28, 2) + 1, 7, dimnames = list(items, c("u", "v", "w", "x"))),
    masses = 1:7 / 28,
    sorts = matrix(sample(3, 28, TRUE), 7, dimnames = list(items, LETTERS[1:4])),
    flat = matrix(runif(42), 7, dimnames = list(items, paste0(c("X", "Y"), rep(1:3, each = 2)))),
    texts = data.frame(A = sample(texts, 7, TRUE), B = sample(texts, 7, TRUE), row.names = items)
  )
}

derive_parity <- function(input) {
  library(DistatisR)
  fit <- distatis(input$active)
  products <- Dist2CP(input$active)
  normed <- CP2MFAnormedCP(products)
  brick <- projMap2Cube(input$flat)$cubeOfData
  long <- do.call(rbind, lapply(1:3, function(k) input$flat[, 2 * k - 1:0]))

  each_option <- function(derive) {
    sapply(c("MFA", "SUMPCA", "NUCLEAR", "none"), simplify = FALSE, function(norm) {
      lapply(c(rv = TRUE, scalar = FALSE), function(rv) derive(norm, rv))
    })
  }
  list(
    scores = fit$res4Splus$F,
    by_option = each_option(function(norm, rv) {
      own <- distatis(input$active, Norm = norm, RV = rv)
      seeded <- function(result) {
        set.seed(11)
        result
      }
      attempt <- function(result) tryCatch(result, error = function(error) NULL)
      list(
        scores = own$res4Splus$F,
        table_scores = own$res4Cmat$G,
        partial = seeded(BootFactorScores(own$res4Splus$PartialF, niter = 20)),
        compromise = seeded(BootFromCompromise(input$active, niter = 20, Norm = norm, RV = rv)),
        supplementary = attempt(supplementalProjection4distatis(own, input$extra))
      )
    }),
    groups = unclass(computePartial4Groups(fit, input$groups)),
    words = unclass(suppressWarnings(vocabulary2CT(input$texts))),
    projected_words = unclass(projectVoc(input$counts, fit$res4Splus$F)),
    scaling = mmds(input$active[, , 1], input$masses),
    plain_scaling = mmds(input$active[, , 1]),
    chi2 = Chi2Dist(input$counts),
    rv = rv(products[, , 1], products[, , 2]),
    cubes = list(
      sort = DistanceFromSort(input$sorts),
      chi2 = Chi2DistanceFromSort(input$sorts),
      ranks = DistanceFromRank(input$sorts),
      none = products,
      mfa = normed,
      sumpca = CP2SUMPCAnormedCP(products),
      nuclear = CP2NuclearNormedCP(products),
      flat = createCubeOfCovDis(brick, scale = FALSE, ev.scale = FALSE)[[2]],
      scaled = createCubeOfCovDis(brick)[[1]],
      long = createCubeOfCovDis(projMap2Cube(long, "long", nBlocks = 3)$cubeOfData)[[1]],
      blocks = list2CubeOfCovDis(input$flat, c("A", "A", "A", "A", "B", "B"))[[1]]
    ),
    single = list(
      none = DblCenterDist(input$active[, , 1]),
      mfa = MFAnormCP(products[, , 1]),
      sumpca = SUMPCAnormCP(products[, , 1]),
      nuclear = NuclearNormedCP(products[, , 1])
    ),
    similarities = GetCmat(normed),
    rectangular = GetRectCmat(normed, CP2MFAnormedCP(Dist2CP(input$extra))),
    sum = ComputeSplus(normed, fit$res4Cmat$alpha),
    scale1 = scale1(input$masses),
    ldiag = ldiag(input$masses, input$counts),
    rdiag = rdiag(input$counts, 1:4)
  )
}

if (sys.nframe() == 0) {
  input <- parity_inputs()
  versions <- c(R = format(getRversion()), DistatisR = format(packageVersion("DistatisR")))
  stored <- list(versions = versions, input = input, results = derive_parity(input))
  saveRDS(stored, "tests/reference/parity.rds", compress = "xz")
}
