# Stores what the real DistatisR (1.1.2 or later) gives for inputs of every kind under every
# option. From the top of the repository:
#
#   Rscript r_reference/store_fit.R
#
# The tests also source this file, to derive the stored results again with `derive`.

stored_inputs <- function() {
  read <- function(name) read.csv(file.path("data", name), comment.char = "#", check.names = FALSE)
  faces <- read("faces.csv")
  faces <- sapply(unique(faces$table), simplify = "array", function(name) {
    table <- as.matrix(data.frame(faces[faces$table == name, -1], row.names = 1))
    (table + t(table)) / 2
  })
  beers <- as.matrix(data.frame(read("beers.csv"), row.names = 1, check.names = FALSE))

  set.seed(2005)
  items <- paste0("item", 1:7)
  tables <- LETTERS[1:5]
  shared <- matrix(rnorm(7 * 9), 7, dimnames = list(items, NULL))
  view <- function(width) (shared[, 1:width] + rnorm(7 * width, sd = 0.7)) * runif(1, 0.5, 3)
  each <- function(make) sapply(tables, function(name) make(), simplify = "array")
  euclidean <- each(function() as.matrix(dist(view(3))))
  covariances <- each(function() cov(t(view(9))))
  sorts <- each(function() setNames(cutree(hclust(dist(view(3))), sample(2:5, 1)), items))
  blocks <- setNames(lapply(c(2, 3, 2, 4, 2), view), tables)

  case <- function(kind, data, ...) list(kind = kind, data = data, options = list(...))
  list(
    faces = case("distances", faces),
    beers = case("sorting", beers, metric = "binary"),
    beers_chi2 = case("sorting", beers, metric = "chi2"),
    distances = case("distances", euclidean),
    squared = case("distances", euclidean, square = TRUE),
    non_euclidean = case("distances", euclidean^3),
    centred = case("covariances", covariances, center = TRUE),
    uncentred = case("covariances", covariances, center = FALSE),
    sorts = case("sorting", sorts, metric = "binary"),
    sorts_chi2 = case("sorting", sorts, metric = "chi2"),
    ranks = case("ranks", each(function() rank(rowSums(view(2))))),
    blocks = case("blocks", blocks, scale = FALSE),
    scaled_blocks = case("blocks", blocks, scale = TRUE)
  )
}

# Returns DistatisR's result for one input and one row of options.
derive <- function(input, options) {
  data <- input$data
  cube <- switch(input$kind,
    distances = if (isTRUE(input$options$square)) data^2 else data,
    covariances = data,
    sorting = switch(input$options$metric,
      binary = DistatisR::DistanceFromSort(data),
      chi2 = DistatisR::Chi2DistanceFromSort(data)
    ),
    ranks = DistatisR::DistanceFromRank(data),
    blocks = DistatisR::list2CubeOfCovDis(
      do.call(cbind, data), rep(names(data), sapply(data, ncol)),
      scale = input$options$scale, ev.scale = FALSE
    )$cubeOfDistance
  )
  arguments <- list(
    cube, Norm = toupper(options$normalization), RV = options$similarity == "rv",
    Distance = input$kind != "covariances", double_centering = !isFALSE(input$options$center)
  )
  arguments$design <- options$groups
  result <- do.call(DistatisR::distatis, arguments)
  list(
    res4Cmat = unclass(result$res4Cmat)[c("C", "eigValues", "G", "alpha")],
    res4Splus = unclass(result$res4Splus)[
      c("SCP", "Splus", "eigValues", "F", "ctr", "cos2", "PartialF")
    ]
  )
}

store <- function(path) {
  stopifnot(packageVersion("DistatisR") >= "1.1.2")
  grid <- expand.grid(
    normalization = c("mfa", "sumpca", "nuclear", "none"), similarity = c("rv", "scalar"),
    grouped = c(FALSE, TRUE), stringsAsFactors = FALSE
  )
  cases <- lapply(stored_inputs(), function(input) {
    count <- if (is.list(input$data)) length(input$data) else tail(dim(input$data), 1)
    fits <- lapply(seq_len(nrow(grid)), function(row) {
      options <- as.list(grid[row, 1:2])
      if (grid$grouped[row]) options$groups <- rep_len(c(1L, 2L, 2L), count)
      list(options = options, result = derive(input, options))
    })
    list(input = input, fits = fits)
  })
  versions <- c(R = format(getRversion()), DistatisR = format(packageVersion("DistatisR")))
  saveRDS(list(versions = versions, cases = cases), path, compress = "xz")
}

if (sys.nframe() == 0) store("tests/reference/fit.rds")
