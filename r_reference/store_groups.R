# Stores what vegan's adonis2 gives on seeded tables, for designs between people and within them.
# From the top of the repository:
#
#   Rscript r_reference/store_groups.R
#
# The tests also source this file, to derive the same results from the installed vegan.

group_inputs <- function() {
  set.seed(2001)
  person <- rep(1:8, c(3, 3, 3, 2, 3, 4, 1, 3))
  condition <- c("a", "b", "c")[(sequence(tabulate(person)) - 1) %% 3 + 1]
  shared <- matrix(rnorm(21), 7)
  view <- function(k) shared + (condition[k] == "b") * (1:7 == 1) + rnorm(21, sd = 0.6)
  list(
    cube = sapply(seq_along(person), function(k) as.matrix(dist(view(k)))^2, simplify = "array"),
    design = data.frame(
      person, condition,
      half = ifelse(seq_along(person) %% 4 == 0, "x", "y"),
      dose = rexp(length(person)),
      level = c("low", "high", "low", "mid", "high", "mid", "low", "low")[person],
      age = c(23, 61, 35, 48, 29, 52, 44, 38)[person]
    )
  )
}

derive_groups <- function(input) {
  # The tables as rows of length one, whose distances are sqrt(2 - 2 RV).
  centring <- diag(7) - 1 / 7
  rows <- t(apply(input$cube, 3, function(table) centring %*% table %*% centring))
  rows <- rows / sqrt(rowSums(rows^2))
  design <- transform(input$design, person = factor(person))

  run <- function(rows, design, term, within = FALSE) {
    set.seed(1)
    distances <- dist(rows)
    scheme <- permute::how(nperm = 4999)
    if (within) permute::setBlocks(scheme) <- design$person
    formula <- reformulate(c(if (within) "person", term), "distances")
    found <- vegan::adonis2(formula, design, permutations = scheme, by = "terms")[term, ]
    list(f = found$F, r2 = found$R2, pvalue = found$`Pr(>F)`)
  }
  each <- function(terms, ...) sapply(terms, function(term) run(..., term = term), simplify = FALSE)
  means <- rowsum(rows, design$person) / tabulate(design$person)
  list(
    tables = each(c("half", "condition", "dose"), rows, design),
    within = each(c("half", "condition", "dose"), rows, design, within = TRUE),
    people = each(c("level", "age"), means, design[!duplicated(design$person), ])
  )
}

if (sys.nframe() == 0) {
  input <- group_inputs()
  versions <- c(R = format(getRversion()), vegan = format(packageVersion("vegan")))
  stored <- list(versions = versions, input = input, results = derive_groups(input))
  saveRDS(stored, "tests/reference/groups.rds", compress = "xz")
}
