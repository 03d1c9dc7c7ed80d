# Stores what R draws, so that the tests of RRandom need no R. From the repository's top:
#   Rscript r_reference/store_sampling.R tests/sampling/r_output.json
# The calls of a run share one stream. Each is stored with its values, and the state after it.

source("r_reference/sampling.R")

variates <- c(
  "runif(5)", "runif(5, -2, 7)", "rnorm(40)", "rnorm(20, 1, 3)", "rlnorm(5, 1, 2)", "rexp(60)",
  "rexp(10, 3)", "rlogis(20)", "rlogis(20, 1, -2)", "rcauchy(20)", "rcauchy(20, 3, 2)",
  "rweibull(10, 2)", "rweibull(10, 0.05, 3)", "runif(0)",
  # Degenerate parameters use up nothing.
  "runif(4, c(1, 2), 2)", "rnorm(7, c(1, Inf, 3), c(0, 1))", "rexp(4, c(Inf, 2))",
  "rlogis(2, 1, 0)", "rcauchy(4, c(-Inf, 0))", "rweibull(4, 2, c(0, 1))",
  # Long calls, of which only the last values are stored.
  "runif(300000)", "rnorm(300000)", "rexp(300000)", "rlogis(300000, c(0, 1, 2))",
  "rcauchy(300000)"
)
sizes <- c("1", "8", "10", "32768", "32769", "65536", "1e7 + 1", "2^31", "2^31 + 3", "4.5e15")
weights <- c("rep(1, 5)", "c(3, 0, 1, 3, 0, 2)", "rep(1, 200)", "rep(1, 201)", "1:300", "1:40000")
samples <- c(
  sprintf("sample(%s, 6, TRUE)", sizes), sprintf("sample(%s, 6)", sizes[-1]),
  "sample(1)", "sample(10)", "sample(70000)", "sample(1e7 + 1, 20000)", "sample(10, 300000, TRUE)",
  sprintf("sample(length(%1$s), 12, TRUE, %1$s)", weights),
  sprintf("sample(length(%1$s), 4, FALSE, %1$s)", weights),
  "sample(300, 70000, TRUE, 1:300)", "sample(300, 300, FALSE, rep(c(1, 2, 3), 100))"
)
transforms <- c(
  "inverse_logistic(50)", "inverse_logistic(20, 1, 2)", "inverse_cauchy(50)",
  "inverse_cauchy(20, 1, 2)"
)

as_json <- function(x) {
  paste0("[", paste(sub("Inf", "Infinity", sprintf("%.17g", x)), collapse = ", "), "]")
}

store_run <- function(name, seed, sample_kind, calls) {
  suppressWarnings(set.seed(seed, sample.kind = sample_kind))
  steps <- vapply(calls, function(call) {
    values <- eval(str2lang(call))
    state <- as.double(.Random.seed)
    sprintf(
      '  {"call": "%s", "length": %d, "last": %s, "state": %s}', call, length(values),
      as_json(tail(values, 60)), as_json(c(state[1:2], sum(state[-(1:2)] * 1:624)))
    )
  }, "")
  sprintf(
    '"%s": {"seed": %d, "sample_kind": "%s", "steps": [\n%s\n]}',
    name, seed, sample_kind, paste(steps, collapse = ",\n")
  )
}

runs <- c(
  sprintf('"version": "%s"', R.version.string),
  store_run("variates", 42, "Rejection", variates),
  store_run("rejection", -7, "Rejection", samples),
  store_run("rounding", 2147483647, "Rounding", samples),
  store_run("transforms", 1, "Rejection", transforms)
)
writeLines(c("{", paste(runs, collapse = ",\n"), "}"), commandArgs(TRUE)[1])
