# Running a script or a notebook, and keeping its variables for Python. See _worker.R.

# Where a running script is: the line of its statement, and R's calls once it has failed.
progress <- list()

run_script <- function(path, encoding, folder) {
  earlier <- as.list(global, all.names = TRUE)
  earlier[[".Random.seed"]] <- NULL
  for (name in names(earlier)) watch(name, earlier[[name]])
  is_untouched <- function(name) name %in% names(earlier) && bindingIsActive(name, global)
  on.exit({
    for (name in Filter(is_untouched, names(global))) settle(name, earlier[[name]])
    grDevices::graphics.off()
  })
  connection <- file(path, encoding = encoding)
  lines <- tryCatch(readLines(connection, warn = FALSE), finally = close(connection))
  run <- if (grepl("[.][rq]md$", path, ignore.case = TRUE)) run_notebook else run_code
  withRestarts(run(lines, path), end_script = function() NULL)
  progress <<- list()
  defined <- setdiff(ls(global, all.names = TRUE), ".Random.seed")
  store_variables(mget(Filter(Negate(is_untouched), defined), global), folder)
}

# A watched variable reads as before, and turns plain when assigned: so it shows whether a script
# defined it, even with the same value.
watch <- function(name, value) {
  force(name)
  force(value)
  rm(list = name, envir = global)
  makeActiveBinding(name, function(new) if (missing(new)) value else settle(name, new), global)
}

settle <- function(name, value) {
  force(value)
  rm(list = name, envir = global)
  assign(name, value, global)
}

# Statements

run_code <- function(lines, path, goes_on = FALSE) {
  file <- srcfilecopy(basename(path), lines)
  statements <- withCallingHandlers(
    parse(text = lines, srcfile = file, keep.source = TRUE),
    error = function(condition) {
      message <- conditionMessage(condition)
      found <- regmatches(message, regexec("(:|line )([0-9]+)[:)]", message))[[1]]
      progress <<- list(line = as.integer(found[3]))
    }
  )
  # The recorder of a migration asks to be told of each statement.
  tell <- getOption("pydistatis.on_statement", function(...) NULL)
  for (i in seq_along(statements)) {
    place <- attr(statements, "srcref")[[i]]
    progress <<- list(line = place[[1]])
    tell(statements[i], place)
    if (goes_on) try(run_statement(statements[i], file)) else run_statement(statements[i], file)
  }
}

run_statement <- function(statement, file) {
  withCallingHandlers(
    {
      outcome <- withVisible(eval(statement[[1]], global))
      # From the global environment, where the script's own print methods are.
      if (outcome$visible) eval(quote(base::print(value)), outcome, global)
    },
    error = function(condition) progress$calls <<- script_calls(sys.calls(), file)
  )
}

# The calls that led to an error, from the script's statement inwards, with their lines.
script_calls <- function(calls, file) {
  shown <- vapply(calls, function(call) strtrim(deparse(call, nlines = 1L), 70), "")
  lines <- vapply(calls, function(call) {
    place <- attr(call, "srcref")
    is_ours <- identical(attr(place, "srcfile")$filename, file$filename)
    if (is_ours) sprintf("line %d: ", place[[1]]) else ""
  }, "")
  first <- max(which(shown == "withVisible(eval(statement[[1]], global))"), 0) + 3
  is_plumbing <- grepl("^(h\\(simpleError|\\.handleSimpleError|\\(function \\(condition)", shown)
  kept <- paste0(lines, shown)[seq_along(calls) >= first & !is_plumbing]
  if (length(kept) > 12) c(kept[1:6], "...", utils::tail(kept, 5)) else kept
}

# Notebooks

# Runs the R chunks as knitr would: in the notebook's folder, and minding `eval` and `error`.
run_notebook <- function(lines, path) {
  start <- getwd()
  on.exit(setwd(start))
  rules <- grep("^---\\s*$", lines)
  header <- if (length(rules) > 1 && rules[1] == 1) lines[1:rules[2]] else character()
  if (any(startsWith(header, "params:"))) {
    settings <- knitr::knit_params(lines)
    assign("params", lapply(settings, `[[`, "value"), global)
  }
  is_off <- any(grepl("^\\s+eval:\\s*false", header))
  for (chunk in notebook_chunks(lines)) {
    progress <<- list(line = chunk$line)
    has_knitr <- isNamespaceLoaded("knitr")
    setwd(c(if (has_knitr) knitr::opts_knit$get("root.dir"), dirname(path))[1])
    runs <- !is_off && !(has_knitr && isFALSE(knitr::opts_chunk$get("eval")))
    if (isFALSE(as.logical(chunk_option(chunk, "eval", runs)))) next
    if (!is.null(chunk_option(chunk, "child", NULL))) {
      stop("child documents are not followed; paste this one in", call. = FALSE)
    }
    # Blank lines in front give the code the line numbers that it has in the file.
    run_code(c(character(chunk$line), chunk$code), path, isTRUE(chunk_option(chunk, "error", FALSE)))
  }
}

notebook_chunks <- function(lines) {
  fences <- regmatches(lines, regexec("^([\t >]*)(```+)\\s*(\\{([^{].*)\\})?\\s*$", lines))
  chunks <- list()
  opened <- NULL
  for (line in which(lengths(fences) > 0)) {
    fence <- fences[[line]]
    if (is.null(opened)) {
      if (nzchar(fence[5])) opened <- list(line = line, fence = fence)
    } else if (fence[3] == opened$fence[3] && !nzchar(fence[5])) {
      code <- lines[seq_len(line - opened$line - 1) + opened$line]
      code <- sub(paste0("^", opened$fence[2]), "", code)
      if (grepl("^[rR]($|[ ,])", opened$fence[5])) {
        chunks <- c(chunks, list(list(line = opened$line, header = opened$fence[5], code = code)))
      }
      opened <- NULL
    }
  }
  if (!is.null(opened)) {
    progress <<- list(line = opened$line)
    stop("this chunk is never closed", call. = FALSE)
  }
  chunks
}

# An option from `{r label, name = value}`, or from a `#| name: value` line of the chunk.
chunk_option <- function(chunk, name, default) {
  pattern <- paste0("^#\\|\\s*", name, "\\s*[:=]\\s*(!expr\\s+)?")
  for (text in sub(",\\s*$", "", sub(pattern, "", grep(pattern, chunk$code, value = TRUE)))) {
    return(eval(str2lang(text), list(true = TRUE, false = FALSE, yes = TRUE, no = FALSE), global))
  }
  # The label comes first, and need not be valid R.
  options <- sub("^[rR][ ,]*([^=,]*(,|$))?", "", chunk$header, perl = TRUE)
  given <- as.list(str2lang(paste0("list(", options, ")")))
  if (name %in% names(given)) eval(given[[name]], global) else default
}

# Variables

# Writes each variable to a file of its own, so that Python can fetch it at any later time.
# Environments go to one file for all: every ggplot object leads to the same thousands of them.
store_variables <- function(variables, folder) {
  shared <- utils::hashtab("address")
  environments <- list()
  set_aside <- function(x) {
    if (!is.environment(x)) return(NULL)
    is_bare <<- FALSE
    if (is.null(shared[[x]])) {
      environments[[length(environments) + 1]] <<- x
      shared[[x]] <- as.character(length(environments))
    }
    shared[[x]]
  }
  sizes <- numeric(length(variables))
  for (i in seq_along(variables)) {
    is_bare <- TRUE
    write_value(variables[i], file.path(folder, i), set_aside)
    sizes[i] <- if (is_bare) file.size(file.path(folder, i)) else Inf
  }
  write_value(environments, file.path(folder, "environments"))
  list(as.list(names(variables)), as.list(sizes))
}

write_value <- function(value, path, hook = NULL) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  suppressWarnings(serialize(value, connection, xdr = FALSE, refhook = hook))
}

fetch_variables <- function(folder, numbers) {
  read <- function(name, hook = NULL) {
    connection <- file(file.path(folder, name), "rb")
    on.exit(close(connection))
    unserialize(connection, hook)
  }
  delayedAssign("environments", read("environments"))
  lapply(numbers, function(number) read(number, function(id) environments[[as.integer(id)]])[[1]])
}
