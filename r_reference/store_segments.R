# Stores what the real ClustBlock and R's hclust give on seeded panels.
# From the top of the repository:
#
#   Rscript r_reference/store_segments.R
#
# The tests also source this file, to derive the same results from the installed packages.

segment_inputs <- function() {
  set.seed(2019)
  items <- paste0("item", 1:10)
  views <- function(n_maps, n_assessors, noise) {
    maps <- replicate(n_maps, matrix(rnorm(20), 10, dimnames = list(items, NULL)), FALSE)
    lapply(sample(maps, n_assessors, TRUE), function(map) map + rnorm(20, sd = noise * runif(1, 1, 2)))
  }
  napping <- function(...) unname(do.call(cbind, views(...)))
  sorting <- function(...) {
    sapply(views(...), function(view) cutree(hclust(dist(view), "average"), sample(3:6, 1)))
  }
  list(
    three_nappings = napping(3, 30, 0.5), one_napping = napping(1, 18, 0.7),
    two_sorts = sorting(2, 28, 0.5), one_sort = sorting(1, 20, 0.5)
  )
}

derive_segments <- function(panel, is_sort) {
  lapply(c(kept = FALSE, aside = TRUE), function(aside) {
    options <- list(Noise_cluster = aside, Graph_dend = FALSE, Graph_bar = FALSE)
    utils::capture.output(result <- if (is_sort) {
      do.call(ClustBlock::clustatis_FreeSort, c(list(as.data.frame(panel)), options))
    } else {
      do.call(ClustBlock::clustatis, c(list(panel, rep(2, ncol(panel) / 2)), options))
    })
    heights <- function(node) {
      if (!is.leaf(node)) c(attr(node, "height"), heights(node[[1]]), heights(node[[2]]))
    }
    list(
      heights = sort(heights(result$dend)),
      cuts = unname(simplify2array(result$cutree_k)),
      recommended = result$param$ng,
      partitions = lapply(unname(result[1:5]), function(partition) {
        list(
          labels = as.integer(sub("K+1", "0", partition$group[[1]], fixed = TRUE)),
          threshold = unname(partition$rho[1]),
          percent = partition$homogeneity[[1]],
          weights = unname(lapply(partition$weights, unname)),
          maps = unname(lapply(partition$coord, function(map) unname(map[, 1:2])))
        )
      })
    )
  })
}

derive_trees <- function(distances) {
  methods <- c(ward = "ward.D2", average = "average", complete = "complete", single = "single")
  lapply(methods, function(method) {
    tree <- stats::hclust(stats::as.dist(distances), method)
    list(heights = tree$height, cuts = unname(stats::cutree(tree, seq_len(nrow(distances)))))
  })
}

if (sys.nframe() == 0) {
  source("r_reference/distatis.R")
  input <- segment_inputs()
  results <- Map(derive_segments, input, grepl("sort", names(input)))
  compromise <- distatis_reference(panel_distances(input$two_sorts, "binary"))$compromise
  distances <- sqrt(outer(diag(compromise), diag(compromise), "+") - 2 * compromise)
  stored <- list(
    versions = c(R = format(getRversion()), ClustBlock = format(packageVersion("ClustBlock"))),
    input = input, results = results, trees = derive_trees(distances)
  )
  saveRDS(stored, "tests/reference/segments.rds", compress = "xz")
}
