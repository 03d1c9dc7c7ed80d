# Records the calls that a script makes to the functions in `packages`, a vector of package names
# that is named by function. _recording.py describes the result.
#
# Only the places where a script looks for a function are changed: the search path and `::`.
# Packages look in their own namespaces, so their calls are not seen.

global <- globalenv()
statements <- list()
sites <- utils::hashtab()
turn <- 0L
last_draw <- list(turn = 0L, state = NULL)

# Each distinct value is kept once, under a number. So a result that feeds a call shows as such.
numbers <- utils::hashtab()
number_of <- function(value) {
  if (is.null(numbers[[list(value)]])) numbers[[list(value)]] <- utils::numhash(numbers) + 1L
  as.integer(numbers[[list(value)]])
}

# The parts of results, such as res4Splus$F, and those of them that the script has used.
pieces <- utils::hashtab()
used_pieces <- utils::hashtab()
note_pieces <- function(value, whole, path = character()) {
  if (length(path) && length(value) > 1) {
    pieces[[value]] <- list(whole = whole, path = paste(path, collapse = "$"))
  }
  if (is.list(value) && !is.data.frame(value) && length(path) < 2) {
    for (name in names(value)) note_pieces(value[[name]], whole, c(path, name))
  }
}
use <- function(value) {
  number <- number_of(value)
  piece <- if (length(value) > 1) pieces[[value]]
  if (!is.null(piece)) used_pieces[[number]] <- c(list(value = number), piece)
  number
}

# Recording a call

wrapped <- function(name) {
  original <- getExportedValue(packages[[name]], name)
  wrapper <- function() NULL
  formals(wrapper) <- formals(original)
  body(wrapper) <- bquote(record(.(name), environment(), sys.call(), match.call(), parent.frame()))
  environment(wrapper) <- environment(record)
  wrapper
}

record <- function(name, frame, call, matched, caller) {
  given <- as.character(names(matched)[-1])
  given <- given[!vapply(given, function(x) eval(call("missing", as.name(x)), frame), NA)]
  values <- mget(given, frame)
  # Under its own name, which R shows in errors.
  scope <- list2env(values, parent = baseenv())
  assign(name, getExportedValue(packages[[name]], name), scope)
  run <- as.call(c(as.name(name), sapply(given, as.name)))
  is_a_package <- identical(call[[1]], as.name(name)) && isNamespace(topenv(caller))
  if (is_a_package || (turn <<- turn + 1L) > most_calls) return(eval(run, scope))

  is_random <- name %in% random
  if (is_random && is.null(global$.Random.seed)) set.seed(NULL)
  before <- global$.Random.seed
  outcome <- withVisible(eval(run, scope))
  result <- if (name == "set.seed") global$.Random.seed[1] else outcome$value
  if (name %in% plots) result <- NULL
  entry <- c(turn = turn, result = 0L, follows = 0L, block = 0L, position = 0L, vapply(values, use, 0L))
  entry[["result"]] <- number_of(result)
  if (is_random) {
    if (identical(before, last_draw$state)) entry[["follows"]] <- last_draw$turn
    # Only the position changes at most draws, so the rest of the state is shared.
    entry[c("block", "position")] <- c(number_of(replace(before, 2, 0L)), before[2])
    last_draw <<- list(turn = turn, state = global$.Random.seed)
  } else {
    note_pieces(result, entry[["result"]])
  }
  site <- site_of(name, call, as.list(matched)[given], values)
  site$entries[[as.character(turn)]] <- entry
  if (outcome$visible) outcome$value else invisible(outcome$value)
}

# The calls from one place in the code share a site, if the options that choose their form agree.
site_of <- function(name, call, expressions, values) {
  statement <- statements[[length(statements)]]
  place <- statement$place
  for (outer in rev(sys.calls())) {
    file <- attr(attr(outer, "srcref"), "srcfile")
    if (identical(file$filename, attr(statement$place, "srcfile")$filename)) {
      place <- attr(outer, "srcref")
      break
    }
  }
  expressions <- lapply(expressions, function(x) if (is.language(x)) x)
  is_switch <- function(x) is.null(x) || (is.logical(x) && length(x) == 1)
  options <- values[vapply(values, is_switch, NA) | names(values) %in% c("Norm", "shape")]
  if (name != "projMap2Cube" && is.numeric(options$shape)) options$shape <- NULL
  key <- list(name, length(statements), as.integer(place), expressions, options)
  if (is.null(sites[[key]])) {
    code <- tryCatch(str2lang(paste(as.character(place), collapse = "\n")), error = function(e) NULL)
    attributes(call) <- NULL
    sites[[key]] <- list2env(list(
      name = name, statement = length(statements), line = place[[1]], text = text_of(place),
      target = c(target_of(code, call, name), "")[1], entries = new.env(),
      expressions = lapply(expressions, function(x) if (is.null(x)) "" else deparse(x, nlines = 1L))
    ))
  }
  sites[[key]]
}

# Reading code

text_of <- function(place) paste(trimws(utils::head(as.character(place), 12)), collapse = " ")

head_of <- function(code) {
  if (!is.call(code)) return("")
  sub("^.*::", "", deparse(code[[1]], nlines = 1L))
}

is_assignment <- function(code) head_of(code) %in% c("<-", "=", "<<-")

# The variable that some code assigns a call to: x for `x[i] <- runif(1)`.
target_of <- function(code, call, name) {
  if (!is.call(code)) return(NULL)
  if (is_assignment(code)) {
    value <- code[[3]]
    is_piped <- head_of(value) == "%>%" && name %in% all.names(value[[3]])[1:3]
    if (identical(value, call) || is_piped) return(all.vars(code[[2]])[1])
  }
  unlist(lapply(as.list(code), target_of, call, name))
}

is_lookup <- function(code) is.name(code) || (head_of(code) == "$" && is_lookup(code[[2]]))

# Statements

on_statement <- function(statement, place) {
  close_statement()
  statements[[length(statements) + 1]] <<- list(code = statement[[1]], place = place)
}

# Notes whether the statement that has just run assigned or printed a result.
close_statement <- function() {
  if (!(count <- length(statements))) return()
  code <- statements[[count]]$code
  target <- if (is_assignment(code) && is.name(code[[2]])) as.character(code[[2]]) else ""
  shown <- if (head_of(code) == "print" && length(code) == 2) code[[2]] else code
  value <- if (nzchar(target)) {
    get0(target, global, inherits = FALSE)
  } else if (is_lookup(shown)) {
    tryCatch(eval(shown, global), error = function(condition) NULL)
  }
  is_plain <- is.atomic(value) || (is.list(value) && !inherits(value, c("gg", "recordedplot")))
  is_known <- length(value) && is_plain && !is.null(c(numbers[[list(value)]], pieces[[value]]))
  while (is_assignment(code)) code <- code[[3]]
  while (grepl("^(suppress|invisible)", head_of(code)) && length(code) > 1) code <- code[[2]]
  statements[[count]]$noted <<- list(
    line = statements[[count]]$place[[1]], text = text_of(statements[[count]]$place),
    head = head_of(code), target = target, value = if (is_known) use(value) else 0L
  )
}

# The recording

# Keeps data and labels. Anything that holds code becomes a stand-in that says so.
plain <- function(value, depth = 0) {
  if (isS4(value) && inherits(value, "Matrix")) value <- methods::as(value, "matrix")
  if (is.null(value)) return(NULL)
  stand_in <- structure(list(), class = "unrecorded")
  if (depth > 20 || !typeof(value) %in% c("logical", "integer", "double", "character", "list")) {
    return(stand_in)
  }
  kept <- c("names", "dim", "dimnames", "row.names", "levels", "Size", "Labels", "tzone", "class")
  for (name in setdiff(names(attributes(value)), kept)) attr(value, name) <- NULL
  if (!is.list(value)) return(value)
  entries <- lapply(unclass(value), plain, depth + 1)
  if (any(vapply(entries, identical, NA, stand_in))) return(stand_in)
  shape <- attributes(value)
  if (is.data.frame(value)) shape$row.names <- .row_names_info(value, 0L)
  `attributes<-`(entries, shape)
}

entries_of <- function(table) {
  found <- vector("list", utils::numhash(table))
  count <- 0
  utils::maphash(table, function(key, value) found[[count <<- count + 1]] <<- list(key, value))
  found
}

finish <- function() {
  close_statement()
  values <- vector("list", utils::numhash(numbers))
  for (entry in entries_of(numbers)) values[entry[[2]]] <- list(plain(entry[[1]][[1]]))
  finished_sites <- lapply(entries_of(sites), function(entry) {
    site <- as.list(entry[[2]])
    calls <- do.call(rbind, unname(as.list(site$entries)))
    site$entries <- NULL
    c(site, list(calls = calls[order(calls[, "turn"]), , drop = FALSE]))
  })
  columns <- function(rows) as.data.frame(do.call(Map, c(list(c), rows)))
  list(
    statements = if (length(statements)) columns(lapply(statements, `[[`, "noted")),
    sites = finished_sites,
    values = values,
    parts = if (utils::numhash(used_pieces)) columns(lapply(entries_of(used_pieces), `[[`, 2)),
    n_calls = turn,
    versions = c(R = format(getRversion()), DistatisR = if (isNamespaceLoaded("DistatisR")) {
      unname(getNamespaceVersion("DistatisR"))
    })
  )
}

# Taking the functions' places

replace_in <- function(package) {
  attached <- as.environment(paste0("package:", package))
  for (name in intersect(names(packages)[packages == package], names(attached))) {
    unlockBinding(name, attached)
    assign(name, wrapper_of(name), attached)
    lockBinding(name, attached)
  }
}

wrappers <- new.env()
wrapper_of <- function(name) {
  if (is.null(wrappers[[name]])) wrappers[[name]] <- wrapped(name)
  wrappers[[name]]
}

qualified <- function(operator) {
  function(pkg, name) {
    parts <- c(as.character(substitute(pkg)), as.character(substitute(name)))
    found <- eval(call(operator, parts[1], parts[2]), baseenv())
    if (isTRUE(packages[parts[2]] == parts[1])) wrapper_of(parts[2]) else found
  }
}

# Ending R would lose the recording, so q() only ends the script.
leave <- function(save = "default", status = 0, ...) {
  if (status == 0) invokeRestart("end_script")
  stop("the script quit with status ", status, call. = FALSE)
}

own <- sapply(names(packages)[packages == "base"], wrapper_of)
own <- c(own, list(`::` = qualified("::"), `:::` = qualified(":::"), q = leave, quit = leave))
attach(own, length(search()) - 1, "recorder", warn.conflicts = FALSE)
replace_in("stats")
if ("package:DistatisR" %in% search()) replace_in("DistatisR")
setHook(packageEvent("DistatisR", "attach"), function(...) replace_in("DistatisR"))
options(pydistatis.on_statement = on_statement, pydistatis.recording = finish)
NULL
