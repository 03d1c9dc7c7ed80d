# Writes matrices.rds: an object of each of the Matrix package's classes, beside R's own plain form.
library(Matrix)
labels <- c("a", "b", "c", "d")
general <- matrix(c(1, 0, 3, 4, 0, 6, NA, 0, 9, 10, 0, 12, 0, 14, 15, 16), 4,
                  dimnames = list(from = labels, to = toupper(labels)))
dense <- as(general, "generalMatrix")
shapes <- list(dense, dense[, 1:3], forceSymmetric(dense, "U"), forceSymmetric(dense, "L"),
               triu(dense), tril(dense))
unit <- tril(dense)
unit@diag <- "U"
shapes <- c(shapes, unit)
forms <- list()
for (shape in shapes) for (kind in c("dMatrix", "lMatrix", "nMatrix")) {
  x <- as(shape, kind)
  for (form in c("unpackedMatrix", "CsparseMatrix", "RsparseMatrix", "TsparseMatrix"))
    forms <- c(forms, as(x, form))
  if (!is(x, "generalMatrix")) forms <- c(forms, pack(as(x, "unpackedMatrix")))
}
positive <- as(cov(mtcars[1:3]), "dpoMatrix")
forms <- c(
  forms, positive, pack(positive), as(positive, "corMatrix"), Diagonal(3), Diagonal(x = c(2, 5)),
  Diagonal(x = c(TRUE, FALSE)), as(c(2L, 3L, 1L), "pMatrix"), t(as(c(2L, 3L, 1L, 1L), "indMatrix")),
  new("dgTMatrix", i = c(0L, 0L), j = c(1L, 1L), x = c(1, 2), Dim = c(2L, 2L)),
  new("dsyMatrix", x = c(1, 99, 2, 3), Dim = c(2L, 2L), Dimnames = list(c("p", "q"), NULL)),
  Matrix(0, 2, 3, sparse = TRUE), Matrix(7, 1, 1)
)
saveRDS(list(forms = forms, plain = lapply(forms, as.matrix), classes = sapply(forms, class),
             huge = sparseMatrix(1, 1, x = 1, dims = c(1e5, 1e5))), "matrices.rds", compress = "xz")
