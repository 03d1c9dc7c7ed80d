# Python cannot spell `na.rm =`, and R's `...` would swallow `na_rm =` in silence. See _worker.R.

# Returns the names as the function spells them: `na_rm` as `na.rm`, and `from_` as `from`.
r_spelling <- function(given, target, values) {
  unknown <- grepl("_", given, fixed = TRUE) & !given %in% reachable_arguments(list(target), 0)
  if (!any(unknown)) return(given)
  # A function among the values, as in sapply(x, "mean", na_rm = TRUE), is handed the dots.
  is_function <- function(x) is.function(x) || (is.character(x) && length(x) == 1)
  known <- reachable_arguments(c(list(target), Filter(is_function, values)), 3)
  for (i in which(unknown & !given %in% known)) {
    found <- known[chartr(".", "_", known) == given[i] | paste0(known, "_") == given[i]]
    if (length(found)) given[i] <- found[1]
  }
  given
}

# The arguments of some functions, of their methods, and of those that they hand their dots to.
reachable_arguments <- function(targets, depth) {
  seen <- utils::hashtab("address")
  visit <- function(target, scope, depth) {
    if (is.character(target)) {
      if (is.na(target) || !nzchar(target) || nchar(target, "bytes") > 200) return(NULL)
      target <- as.name(target)
    }
    f <- target
    if (is.name(target)) f <- get0(as.character(target), scope, "function")
    if (is_qualified(target)) f <- tryCatch(eval(target), error = function(condition) NULL)
    if (!is.function(f) || !is.null(seen[[f]])) return(NULL)
    seen[[f]] <- TRUE
    own <- if (is.function(args(f))) names(formals(args(f)))
    if (!"..." %in% own || depth == 0 || is.primitive(f)) return(own)
    onward <- lapply(handed_dots(body(f)), function(to) visit(to, environment(f), depth - 1))
    c(own, unlist(onward))
  }
  unique(unlist(lapply(targets, visit, global, depth)))
}

is_qualified <- function(code) is.call(code) && deparse(code[[1]])[1] %in% c("::", ":::")

# The functions that some code calls with `...`, and the methods that it dispatches to.
handed_dots <- function(code) {
  if (!is.call(code)) return(list())
  head <- deparse(code[[1]])[1]
  if (head %in% c("UseMethod", "standardGeneric") && is.character(code[[2]])) {
    found <- tryCatch(utils::.S3methods(code[[2]], envir = global), error = function(e) NULL)
    classes <- substring(rownames(attr(found, "info")), nchar(code[[2]]) + 2)
    return(lapply(classes, function(class) utils::getS3method(code[[2]], class, TRUE, global)))
  }
  has_dots <- any(vapply(as.list(code), identical, NA, quote(...)))
  c(if (has_dots) list(code[[1]]), do.call(c, lapply(as.list(code), handed_dots)))
}
