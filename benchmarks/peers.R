# Times one piece of work in R's own process, and prints its median in seconds, or NA.
#   Rscript peers.R WORK DATA.csv REPLICATES
suppressMessages(library(pROC))
options(pROCProgress = list(name = "none"))
arguments <- commandArgs(TRUE)
d <- read.csv(arguments[2])
replicates <- as.integer(arguments[3])
curve <- function(x, ...) roc(d$y, x, levels = 0:1, direction = "<", ...)
delayedAssign("a", curve(d$m1))
delayedAssign("b", curve(d$m2))
delayedAssign("ranged", curve(d$m1, partial.auc = c(1, 0.8)))

work <- switch(arguments[1],
  band = function() ci.se(a, specificities = 0:100 / 100, boot.n = replicates),
  fbroc = if (requireNamespace("fbroc", quietly = TRUE)) function()
    fbroc::conf(fbroc::boot.roc(d$m1, d$y == 1, n.boot = replicates), steps = 100),
  quick = function() { r <- curve(d$m1); ci.auc(r); coords(r, "best", transpose = FALSE) },
  all_pairs = function() {
    curves <- lapply(d[grep("^m", names(d))], curve)
    combn(curves, 2, function(two) roc.test(two[[1]], two[[2]], method = "delong")$p.value)
  },
  horizons = function() riskRegression::Score(
    list(d$m1), Hist(time, y) ~ 1, d, times = c(0.3, 0.7, 1.5), metrics = "auc", null.model = FALSE),
  partial = function() auc(a, partial.auc = c(1, 0.8), partial.auc.correct = TRUE),
  closest = function() coords(a, "best", best.method = "closest.topleft", transpose = FALSE),
  sensitivity_at = function() coords(a, 0.9, input = "specificity", transpose = FALSE),
  smooth = function() smooth(a, method = "binormal"),
  logistic = function() summary(glm(y ~ m1 + m2 + m3, binomial, d)),
  calibration = function() { glm(y ~ qlogis(risk), binomial, d); glm(y ~ offset(qlogis(risk)), binomial, d) },
  partial_bootstrap = function() ci.auc(ranged, boot.n = replicates),
  bootstrap_test = function() roc.test(a, b, method = "bootstrap", boot.n = replicates),
  venkatraman = function() roc.test(a, b, method = "venkatraman", boot.n = replicates),
  out_of_bag = function() suppressMessages(cutpointr::cutpointr(
    d, m1, y, direction = ">=", pos_class = 1, neg_class = 0, metric = cutpointr::youden,
    boot_runs = replicates, boot_stratify = TRUE))
)

if (arguments[1] == "horizons") suppressMessages({ library(prodlim); library(survival) })

timed <- function() { start <- Sys.time(); work(); as.numeric(Sys.time() - start, units = "secs") }
if (is.null(work)) {
  cat("NA")
} else {
  first <- timed()  # a warm-up, unless the work is too long to repeat
  cat(if (first > 4) first else median(replicate(if (first > 0.5) 3 else 11, timed())))
}
