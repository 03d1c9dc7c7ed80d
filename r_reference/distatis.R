# DISTATIS in base R, one stage at a time. It is written to be read, not to be fast.
#
# Abdi, O'Toole, Valentin & Edelman (2005), CVPR workshops, 42-47.
#
#   source("distatis.R")
#   result <- distatis_reference(cube)    # items x items x tables
#   result$scores

# Applies a function to every table of a cube, and stacks the matrices that it returns.
each_table <- function(cube, transform) {
  tables <- lapply(seq_len(dim(cube)[3]), function(k) transform(cube[, , k]))
  names(tables) <- dimnames(cube)[[3]]
  simplify2array(tables)
}

# 0. Sorts and ranks, given as items x assessors, become squared distances.
panel_distances <- function(panel, metric = c("binary", "chi2", "ranks")) {
  between <- switch(match.arg(metric),
    binary = function(group) 1 * outer(group, group, "!="),
    chi2 = function(group) {
      same <- outer(group, group, "==")
      rarity <- length(group) / rowSums(same)
      outer(rarity, rarity, "+") * !same
    },
    ranks = function(rank) outer(rank, rank, "-")^2
  )
  n <- nrow(panel)
  array(apply(panel, 2, between), c(n, n, ncol(panel)), dimnames(panel)[c(1, 1, 2)])
}

# 1. Centring turns squared distances D into cross-products S = -H D H / 2, where H subtracts
# the mean. Dividing S by n or by n - 1 would make it a covariance; the method does neither.
centre_table <- function(table, distances, centre, divisor) {
  n <- nrow(table)
  H <- diag(n) - 1 / n
  S <- if (distances) -H %*% table %*% H / 2 else if (centre) H %*% table %*% H else table
  # All that centring leaves of a constant table is round-off.
  if (max(abs(S)) < 1e-13 * max(abs(table))) S[] <- 0
  dimnames(S) <- dimnames(table)
  S / switch(divisor, "1" = 1, "n" = n, "n-1" = n - 1)
}

# 2. Normalising puts the tables on one scale. "mfa" and "sumpca" cancel any divisor.
normalise_table <- function(S, normalization) {
  values <- eigen(S, symmetric = TRUE, only.values = TRUE)$values
  size <- switch(normalization,
    mfa = values[1],
    sumpca = sum(values),
    frobenius = sqrt(sum(S^2)),
    nuclear = sum(sqrt(values[values > 1e-13 * max(abs(values))])),
    none = 1
  )
  if (all(S == 0)) S else S / size
}

# 3. The similarity of two tables is their inner product; the RV coefficient is its cosine.
table_similarities <- function(cube, similarity) {
  products <- crossprod(apply(cube, 3, c))
  if (similarity == "scalar") return(products)
  lengths <- sqrt(diag(products))
  lengths[lengths == 0] <- 1
  products / outer(lengths, lengths)
}

# 4. The weights are the first eigenvector of the similarities, scaled to sum to one. A table
# that opposes the rest would get a negative weight, so the weights are found again without it.
table_weights <- function(similarities, groups = NULL) {
  kept <- diag(similarities) > 0
  repeat {
    first <- eigen(similarities * outer(kept, kept), symmetric = TRUE)$vectors[, 1] * kept
    weights <- first / sum(first)
    if (all(weights > -1e-12)) break
    kept <- kept & weights > -1e-12
  }
  if (is.null(groups)) return(weights)
  shares <- ifelse(weights > 0, weights / ave(weights, groups, FUN = sum), 0)
  shares / sum(shares)
}

# 5. The compromise is the weighted sum of the tables.
weighted_sum <- function(cube, weights) {
  array(matrix(cube, ncol = length(weights)) %*% weights, dim(cube)[1:2], dimnames(cube)[1:2])
}

# 6. A matrix V L V' is mapped by the scores V L^(1/2), on the axes with positive eigenvalues.
principal_map <- function(matrix, n_components = Inf) {
  decomposition <- eigen(matrix, symmetric = TRUE)
  values <- decomposition$values
  axes <- seq_len(min(n_components, sum(values > 1e-13 * values[1])))
  vectors <- decomposition$vectors[, axes, drop = FALSE]
  rownames(vectors) <- rownames(matrix)
  roots <- sqrt(values[axes])
  list(
    eigenvalues = values,
    scores = sweep(vectors, 2, roots, "*"),
    projection = sweep(vectors, 2, roots, "/")
  )
}

distatis_reference <- function(cube, n_components = 3,
                               normalization = c("mfa", "sumpca", "frobenius", "nuclear", "none"),
                               similarity = c("rv", "scalar"), groups = NULL,
                               distances = TRUE, centre = TRUE, divisor = c("1", "n", "n-1")) {
  normalization <- match.arg(normalization)
  similarity <- match.arg(similarity)
  divisor <- match.arg(divisor)

  centred <- each_table(cube, function(table) centre_table(table, distances, centre, divisor))
  normalised <- each_table(centred, function(S) normalise_table(S, normalization))
  rv <- table_similarities(normalised, similarity)
  table_map <- principal_map(rv)
  weights <- table_weights(rv, groups)
  compromise <- weighted_sum(normalised, weights)
  map <- principal_map(compromise, n_components)
  # 7. The projection that takes the compromise to the scores takes a table to its partial scores.
  partial_scores <- each_table(normalised, function(S) S %*% map$projection)

  list(
    centred = centred, normalised = normalised, rv = rv,
    table_eigenvalues = table_map$eigenvalues, table_scores = table_map$scores,
    weights = weights, compromise = compromise, eigenvalues = map$eigenvalues,
    scores = map$scores, partial_scores = partial_scores
  )
}

# 8. A bootstrap replicate draws the tables with replacement. "partial" averages their partial
# scores. "compromise" weights them afresh, which projects their compromise on the original map.
bootstrap_reference <- function(result, replicates, method = c("partial", "compromise")) {
  method <- match.arg(method)
  count <- length(result$weights)
  one_replicate <- function(replicate) {
    drawn <- sample(count, count, replace = TRUE)
    weights <- switch(method,
      partial = rep(1 / count, count),
      compromise = table_weights(result$rv[drawn, drawn, drop = FALSE])
    )
    weighted_sum(result$partial_scores[, , drawn, drop = FALSE], weights)
  }
  simplify2array(lapply(seq_len(replicates), one_replicate))
}
