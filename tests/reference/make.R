# Writes values.json: synthetic data, and what pROC, cutpointr and R's stats make of it.
#   Rscript tests/reference/make.R
suppressMessages({library(pROC); library(jsonlite)})
options(pROCProgress = list(name = "none"))
set.seed(20270102)

draw <- function(positives, negatives) {
  y <- rep(c(1, 0), c(positives, negatives))[sample(positives + negatives)]
  n <- length(y)
  shared <- rnorm(n)
  data.frame(
    y = y,
    smooth = round(1.3 * y + 0.7 * shared + 0.7 * rnorm(n), 6),
    graded = pmin(pmax(round(2.5 + y + 0.6 * shared + 0.8 * rnorm(n)), 1), 5),
    low = round(exp(2 - 0.5 * y + 0.3 * shared + 0.6 * rnorm(n)), 1),
    gappy = ifelse(runif(n) < 0.12, NA, round(0.8 * y + rnorm(n), 2)),
    sex = sample(c("female", "male", "other"), n, TRUE, c(0.4, 0.4, 0.2))
  )
}
directions <- c(smooth = "<", graded = "<", low = ">", gappy = "<")
curve <- function(data, name) roc(data$y, data[[name]], levels = 0:1, direction = directions[[name]])
partial <- function(r, bounds, focus, correct) as.numeric(suppressWarnings(
  auc(r, partial.auc = bounds, partial.auc.focus = focus, partial.auc.correct = correct)))
test <- function(t) list(statistic = unname(t$statistic), p = t$p.value, ci = t$conf.int,
                         df = unname(t$parameter["df"]))

describe <- function(r) {
  smoothed <- smooth(r, method = "binormal", n = 20000)
  list(
    auc = as.numeric(auc(r)), se = sqrt(var(r)), ci = as.numeric(ci.auc(r))[c(1, 3)],
    sensitivity = rev(r$sensitivities), specificity = rev(r$specificities),
    youden = coords(r, "best", transpose = FALSE)$threshold,
    closest = coords(r, "best", best.method = "closest.topleft", transpose = FALSE)$threshold,
    cost = coords(r, "best", best.weights = c(4, 0.3), transpose = FALSE)$threshold,
    sensitivity_at = coords(r, c(0.55, 0.83), input = "specificity", transpose = FALSE)$sensitivity,
    specificity_at = coords(r, c(0.55, 0.83), input = "sensitivity", transpose = FALSE)$specificity,
    by_specificity = sapply(c(FALSE, TRUE), function(c) partial(r, c(0.95, 0.7), "specificity", c)),
    by_sensitivity = sapply(c(FALSE, TRUE), function(c) partial(r, c(0.9, 0.6), "sensitivity", c)),
    smooth_auc = as.numeric(auc(smoothed)), smooth_line = unname(coef(smoothed$model))
  )
}

samples <- list(first = draw(70, 110), second = draw(45, 38))
curves <- lapply(samples, function(d) sapply(names(directions), curve, data = d, simplify = FALSE))
first <- samples$first
one <- curves$first
pairs <- combn(names(directions), 2, simplify = FALSE)

band <- ci.se(one$smooth, specificities = seq(0.1, 0.9, 0.2), boot.n = 10000)
ranged <- roc(first$y, first$smooth, levels = 0:1, direction = "<", partial.auc = c(0.95, 0.7))
boot_test <- function(a, b, ...) test(suppressWarnings(roc.test(a, b, boot.n = 5000, ...)))[1:2]
bagged <- suppressMessages(cutpointr::cutpointr(
  first, smooth, y, direction = ">=", pos_class = 1, neg_class = 0, metric = cutpointr::youden,
  boot_runs = 3000, boot_stratify = TRUE, break_ties = min))$boot[[1]]

untied <- roc(first$y, first$low + seq_along(first$y) * 1e-6, levels = 0:1, direction = ">")
turned <- roc(first$y, -untied$predictor, levels = 0:1, direction = "<")

exact <- glm.control(1e-14, 100)
full <- glm(y ~ smooth + low + sex, binomial, first, control = exact)
small <- glm(y ~ smooth, binomial, first, control = exact)

right <- cbind(first$smooth >= 0.6, first$graded >= 4) == (first$y == 1)
mcnemar <- sapply(1:0, function(class) {
  r <- right[first$y == class, ]
  binom.test(sum(r[, 1] & !r[, 2]), sum(r[, 1] != r[, 2]))$p.value
})

values <- list(
  versions = list(R = R.version.string, pROC = format(packageVersion("pROC")),
                  cutpointr = format(packageVersion("cutpointr"))),
  data = samples,
  curves = lapply(curves, lapply, describe),
  paired = lapply(pairs, function(p) test(suppressWarnings(
    roc.test(one[[p[1]]], one[[p[2]]], paired = TRUE, method = "delong")))),
  unpaired = lapply(c("two.sided", "greater", "less"), function(side)
    test(roc.test(one$smooth, curves$second$smooth, paired = FALSE, alternative = side))),
  band = list(lower = unname(band[, 1]), upper = unname(band[, 3])),
  auc_bootstrap = as.numeric(ci.auc(one$smooth, method = "bootstrap", boot.n = 10000))[c(1, 3)],
  partial_bootstrap = as.numeric(ci.auc(ranged, boot.n = 10000))[c(1, 3)],
  bootstrap_tests = list(
    auc = boot_test(one$smooth, one$graded, method = "bootstrap"),
    partial_auc = boot_test(one$smooth, one$graded, method = "bootstrap", reuse.auc = FALSE,
                            partial.auc = c(0.95, 0.7)),
    sensitivity = boot_test(one$smooth, one$graded, method = "specificity", specificity = 0.83)),
  threshold_bootstrap = unname(quantile(bagged$optimal_cutpoint, c(0.025, 0.975))),
  venkatraman = boot_test(one$smooth, turned, method = "venkatraman"),
  glm = list(estimate = unname(coef(full)), se = unname(sqrt(diag(vcov(full)))),
             auc = as.numeric(auc(first$y, fitted(full), levels = 0:1, direction = "<")),
             deviance = small$deviance - full$deviance,
             p = anova(small, full, test = "LRT")[2, "Pr(>Chi)"]),
  mcnemar = mcnemar,
  power = list(
    cases = power.roc.test(auc = 0.73, power = 0.9, kappa = 1.7)$ncases,
    power = power.roc.test(auc = 0.68, ncases = 30, ncontrols = 60, alternative = "one.sided")$power)
)
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
write_json(values, file.path(dirname(script), "values.json"), dataframe = "columns",
           auto_unbox = TRUE, digits = I(15), na = "null", null = "null")
