# Runs one reference on the user's tables. `job` comes from _crosscheck.py.

# Returns the draws that follow set.seed(seed), and leaves the session's own stream as it was.
seeded <- function(seed, draws) {
  before <- globalenv()$.Random.seed
  on.exit({
    rm(".Random.seed", envir = globalenv())
    if (!is.null(before)) assign(".Random.seed", before, globalenv())
  })
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  utils::capture.output(force(draws))
  draws
}

run_base <- function(job) {
  sys.source(job$script, environment())
  cube <- if (is.null(job$metric)) job$data else panel_distances(job$data, job$metric)
  result <- distatis_reference(
    cube, job$n_components, tolower(job$Norm), if (job$RV) "rv" else "scalar", job$groups,
    job$Distance, job$double_centering
  )
  for (method in job$bootstraps) {
    result[[paste0(method, "_bootstrap")]] <-
      seeded(job$seed, bootstrap_reference(result, job$replicates, method))
  }
  if (!is.null(job$metric)) result$distances <- cube
  result
}

run_distatisr <- function(job) {
  suppressMessages(loadNamespace("DistatisR"))
  cube <- switch(c(job$metric, "cube")[1],
    cube = job$data,
    binary = DistatisR::DistanceFromSort(job$data),
    chi2 = DistatisR::Chi2DistanceFromSort(job$data),
    ranks = DistatisR::DistanceFromRank(job$data)
  )
  # DistatisR cannot keep a single axis.
  options <- c(job[c("Norm", "Distance", "RV")], nfact2keep = max(job$n_components, 2))
  fit_options <- c(options, job["double_centering"])
  fit_options$design <- job$groups
  result <- do.call(DistatisR::distatis, c(quote(cube), fit_options))
  for (method in job$bootstraps) {
    result[[paste0(method, "_bootstrap")]] <- seeded(job$seed, switch(method,
      partial = DistatisR::BootFactorScores(result$res4Splus$PartialF, job$replicates),
      compromise = do.call(
        DistatisR::BootFromCompromise, c(quote(cube), options, niter = job$replicates)
      )
    ))
  }
  if (!is.null(job$metric)) result$distances <- cube
  result
}

if (job$is_base) run_base(job) else run_distatisr(job)
