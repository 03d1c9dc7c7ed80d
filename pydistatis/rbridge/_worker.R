# The R side of the worker. It is evaluated outside the global environment, so that a user's
# variables cannot mask what it calls.

global <- globalenv()
plot_devices <- integer()
plots_opened <- 0L

start <- function(folder) {
  for (locale in c("C.UTF-8", "en_US.UTF-8")) {
    if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))
  }
  options(device = function(...) {
    plots_opened <<- plots_opened + 1L
    name <- sprintf("plot-%06d-%%06d.png", plots_opened)
    path <- file.path(gsub("%", "%%", folder, fixed = TRUE), name)
    grDevices::png(path, width = 7, height = 7, units = "in", res = 120)
    plot_devices <<- c(plot_devices, grDevices::dev.cur())
  })
}

# Values on their way in and out

attributes_of <- function(x) {
  found <- as.list(attributes(x))
  if (!is.null(found[["row.names"]])) found[["row.names"]] <- .row_names_info(x, 0L)
  list(as.character(names(found)), found)
}

with_attributes <- function(x, names, values) `attributes<-`(x, `names<-`(values, names))

# Text crosses as UTF-8 bytes, each string ended by a zero, beside the places of its NAs.
pack_text <- function(x) {
  attributes(x) <- NULL
  latin <- Encoding(x) == "latin1"
  x[latin] <- enc2utf8(x[latin])
  list(writeBin(x, raw(), useBytes = TRUE), which(is.na(x)))
}

unpack_text <- function(bytes, count, gaps) {
  x <- readBin(bytes, "character", count)
  if (count) Encoding(x) <- ifelse(validUTF8(x), "UTF-8", "unknown")
  x[gaps] <- NA
  x
}

# Requests

# Runs one of the functions below. Returns its value, R's warnings, and the error if any.
respond <- function(action, arguments, directory) {
  warned <- character()
  note <- function(condition) {
    if (getOption("warn") >= 2) return()
    if (getOption("warn") >= 0 && length(warned) < 50) warned <<- union(warned, describe(condition))
    tryInvokeRestart("muffleWarning")
  }
  if (!is.null(directory)) setwd(directory)
  progress <<- list()
  tempdir(check = TRUE)  # made again, if the system has cleared it out
  reply <- withRestarts(
    tryCatch(
      list(value = withCallingHandlers(do.call(action, arguments, quote = TRUE), warning = note)),
      error = function(condition) list(error = describe(condition)),
      interrupt = function(condition) list(error = ": interrupted")
    ),
    abort = function() list(error = ": the code called for an abort")
  )
  flush(stdout())
  c(reply, list(warnings = warned), progress)
}

describe <- function(condition) {
  call <- conditionCall(condition)
  message <- paste(conditionMessage(condition), collapse = " ")
  ours <- c("eval", "parse", "do.call", "doTryCatch", "withCallingHandlers")
  if (!is.call(call) || deparse(call[[1]], nlines = 1)[1] %in% ours) return(paste0(": ", message))
  paste0(" in ", strtrim(deparse(call, nlines = 1), 80), ": ", message)
}

evaluate <- function(code, values) {
  expressions <- parse(text = code, keep.source = FALSE, encoding = "UTF-8")
  if (!length(values)) return(eval(expressions, global))
  # The values last for this call only; what the code assigns is kept.
  scope <- new.env(parent = list2env(values, parent = global))
  on.exit({
    list2env(as.list(scope, all.names = TRUE), global)
    rm(list = names(scope), envir = scope)
  })
  eval(expressions, scope)
}

invoke <- function(target, values) {
  if (is.character(target)) {
    parts <- lapply(strsplit(target, "(?<=[^:]):::?(?=[^:])", perl = TRUE)[[1]], as.name)
    accessor <- if (grepl(":::", target, fixed = TRUE)) ":::" else "::"
    target <- if (length(parts) == 2) call(accessor, parts[[1]], parts[[2]]) else as.name(target)
  }
  if (!is.null(names(values))) names(values) <- r_spelling(names(values), target, values)
  # Large arguments go by name, since R spells out a call in titles and in errors.
  scope <- new.env(parent = global)
  for (i in seq_along(values)) {
    if (!is.atomic(values[[i]]) || length(values[[i]]) != 1) {
      name <- paste0("arg", i)
      assign(name, values[[i]], scope)
      values[[i]] <- as.name(name)
    }
  }
  eval(as.call(c(list(target), values)), scope)
}

load_data <- function(name, package) {
  found <- new.env()
  # Without a package, data() would also run scripts from a data folder in the working folder.
  packages <- if (is.null(package)) .packages() else package
  withCallingHandlers(
    utils::data(list = name, package = packages, envir = found),
    warning = function(condition) if (!length(found)) stop(conditionMessage(condition), call. = FALSE)
  )
  mget(ls(found), found)
}

close_plots <- function() {
  for (device in intersect(plot_devices, grDevices::dev.list())) grDevices::dev.off(device)
  plot_devices <<- integer()
}
