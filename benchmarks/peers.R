# The R packages on the same jobs:  Rscript peers.R JOB FOLDER PEOPLE
# Prints each participant's CPU seconds and loss (for the bounds, that of the linear one).
arguments <- commandArgs(TRUE)
trials <- read.csv(file.path(arguments[2], "trials.csv"))
memory <- read.csv(file.path(arguments[2], "exemplars.csv"))
features <- grep("^x", names(memory), value = TRUE)

gcm <- function(own, r) {
  counts <- aggregate(list(a = own$response == 1, b = own$response == 2), own[features], sum)
  stored <- cbind(memory[features], cat1 = +(memory$feedback == 1), cat2 = +(memory$feedback == 2))
  k <- length(features)
  loss <- function(t) {
    w <- exp(c(t[-(1:3)], 0))
    p <- catlearn::stsimGCM(list(
      training_items = as.matrix(stored), tr = as.matrix(counts[features]), nCats = 2, nFeat = k,
      sensitivity = exp(t[1]), gamma = exp(t[2]), choice_bias = plogis(t[3]),
      weights = (w / sum(w))[-k], p = 1, r_metric = r, mp = 1
    ))
    total <- -sum(counts$a * log(p[, 1] + 1e-300) + counts$b * log(p[, 2] + 1e-300))
    if (is.finite(total)) total else 1e6 # it gives NaN when every similarity underflows
  }
  start <- c(log(1 / sd(memory$x1)), rep(0, k + 1))
  reach <- c(4, log(100), rep(8, k))
  optim(start, loss, method = "L-BFGS-B", lower = start - reach, upper = start + reach)$value
}

bounds <- function(own) {
  own$response <- factor(own$response)
  category <- factor(memory$feedback)
  attempt <- function(fit, formula, ...) {
    try(suppressWarnings(fit(formula, data = own, category = category, ...)), silent = TRUE)
  }
  attempt(grt::glc, response ~ x1)
  attempt(grt::glc, response ~ x2)
  attempt(grt::gqc, response ~ x1 + x2)
  attempt(grt::gcjc, response ~ x1 + x2, config = 2)
  grt::grg(own$response)
  linear <- attempt(grt::glc, response ~ x1 + x2)
  if (inherits(linear, "try-error")) Inf else -as.numeric(logLik(linear))
}

# Each learner gives a function from its parameters to the probability of the first category.
alcove <- function(own) {
  x <- as.matrix(own[features])
  taught <- 2 * (own$feedback == 1) - 1
  lessons <- cbind(ctrl = 0, x, t1 = taught, t2 = -taught, 0 * x)
  fixed <- list(
    colskip = 1, r = 1, q = 1, h = t(as.matrix(memory[features])), alpha = rep(1 / 3, 3),
    w = matrix(0, 2, 8)
  )
  \(p) catlearn::slpALCOVE(c(fixed, as.list(p)), lessons)$p[, 1]
}
ALCOVE <- c(c = 3, phi = 2, lw = 0.1, la = 0.05)

sustain <- function(own) {
  coded <- do.call(cbind, lapply(c(own[features], list(own$feedback - 1)), \(v) cbind(1 - v, v)))
  lessons <- cbind(ctrl = c(1, rep(0, nrow(own) - 1)), coded)
  fixed <- list(colskip = 1, tau = 0, lambda = rep(1, 3), dims = rep(2, 3), cluster = NA, w = NA)
  \(p) catlearn::slpSUSTAIN(c(fixed, as.list(p)), lessons, ties = "first")$probs[, 1]
}
SUSTAIN <- c(r = 7, beta = 4, d = 5, eta = 0.1)

learnt <- function(own, learner, start) {
  run <- learner(own)
  loss <- function(t) {
    p <- run(exp(t))
    total <- -sum(log(ifelse(own$response == 1, p, 1 - p) + 1e-300))
    if (is.finite(total)) total else 1e6
  }
  upper <- ifelse(start < 1, 0, log(start) + 3) # rates are at most 1
  optim(log(start), loss, method = "L-BFGS-B", lower = log(start) - 6, upper = upper)$value
}

fit <- switch(arguments[1],
  "small-gcm" = \(own) gcm(own, 1), "large-gcm" = \(own) gcm(own, 2), "six-bounds" = bounds,
  alcove = \(own) learnt(own, alcove, ALCOVE), sustain = \(own) learnt(own, sustain, SUSTAIN),
  "run-alcove" = \(own) mean(alcove(own)(ALCOVE)), "run-sustain" = \(own) mean(sustain(own)(SUSTAIN))
)
suppressMessages(library(if (arguments[1] == "six-bounds") "grt" else "catlearn", character.only = TRUE))
for (own in head(split(trials, trials$participant), as.integer(arguments[3]))) {
  spent <- system.time(loss <- fit(own), gcFirst = FALSE)
  cat(spent[["user.self"]] + spent[["sys.self"]], format(loss, digits = 12), "\n")
}
