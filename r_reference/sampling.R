# Inverse-transform sampling in base R: solve u = F(x) for x, and feed it uniforms.
# After set.seed(s), these match pydistatis.sampling.inverse_transform with rng = RRandom(s).

inverse_logistic <- function(n, location = 0, scale = 1) {
  u <- runif(n)
  location + scale * log(u / (1 - u))
}

inverse_cauchy <- function(n, location = 0, scale = 1) {
  u <- runif(n)
  location + scale * tan(pi * (u - 1 / 2))
}
