# A made-up study that calls each of DistatisR's functions. The tests replay its recording, which
# is of version 1 and must stay readable. From the top of the repository, a new one is made by:
#
#   pydistatis migrate r_reference/study.R --out recorded

library(DistatisR)
set.seed(2007)
items <- paste("wine", 1:7)
style <- c(1, 1, 1, 2, 2, 3, 3)
sorts <- sapply(paste0("J", 1:6), function(judge) ifelse(runif(7) < 0.7, style, sample(4, 7, TRUE)))
rownames(sorts) <- items

cube <- DistanceFromSort(sorts)
analyse <- function(distances, ...) DistatisR::distatis(distances, ...)
my.fit <- analyse(cube, nfact2keep = 4)
F <- my.fit$res4Splus$F
set.seed(1)
boot <- BootFactorScores(my.fit$res4Splus$PartialF, niter = 20)
full <- BootFromCompromise(cube, niter = 20, Norm = "SUMPCA")
expert <- c("yes", "no", "no", "yes", "yes", "no")
groups <- computePartial4Groups(my.fit, expert)
extra <- supplementalProjection4distatis(my.fit, Chi2DistanceFromSort(sorts[, 1:2]))
colors <- cbind(c("darkorchid4", "olivedrab3", "grey40")[style])
GraphDistatisAll(F, my.fit$res4Splus$PartialF, boot, my.fit$res4Cmat$G, item.colors = colors)
GraphDistatisCompromise(F[, 1:3], axis2 = 3, ZeTitle = "Wines at $5 to $9")
GraphDistatisPartial(F, groups$groupFS, color.by.observations = FALSE)
GraphDistatisBoot(F, boot, ellipses = FALSE)
GraphDistatisRv(my.fit$res4Cmat$G)
for (k in 1:6) without <- distatis(cube[, , -k], Norm = "NUCLEAR", RV = FALSE, nfact2keep = 2)

sheets <- matrix(style + rnorm(42), 7, dimnames = list(items, paste0("v", 1:6)))
cubes <- createCubeOfCovDis(projMap2Cube(sheets)$cubeOfData)
napping <- distatis(cubes$cubeOfCovariance, Distance = FALSE)
flash <- list2CubeOfCovDis(sheets, c("A", "A", "A", "A", "B", "B"), center = FALSE)
ranks <- DistanceFromRank(apply(sheets, 2, rank))
texts <- data.frame(A = c("sweet", "dry", "very dry")[style], B = "red", row.names = items)
counts <- suppressWarnings(vocabulary2CT(texts))
words <- projectVoc(counts$CT.vocabulary, F)
chi <- Chi2Dist(sorts)
map <- mmds(chi$Distance, chi$masses)

products <- Dist2CP(ranks)
normed <- CP2MFAnormedCP(products)
cosines <- GetCmat(normed)
across <- GetRectCmat(CP2SUMPCAnormedCP(products), CP2NuclearNormedCP(products), RV = FALSE)
total <- ComputeSplus(normed, 1:6 / 21)
one <- DblCenterDist(cube[, , 1])
similarity <- rv(MFAnormCP(one), SUMPCAnormCP(total))
nuclear <- NuclearNormedCP(total)
scaled <- ldiag(scale1(style), rdiag(sheets, 1:6))
hist(boot)
