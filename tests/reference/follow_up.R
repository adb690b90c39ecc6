# Writes follow_up.json: synthetic data, and what timeROC, riskRegression and survival make of it.
#   Rscript tests/reference/follow_up.R
suppressMessages({library(survival); library(timeROC); library(riskRegression); library(jsonlite)})
set.seed(20270102)

n <- 240
risk <- rnorm(n)
ends <- cbind(rexp(n, 0.05), rexp(n, 0.07 * exp(risk)), rexp(n, 0.03 * exp(-0.3 * risk)))
data <- data.frame(
  time = round(apply(ends, 1, min), 5),
  status = apply(ends, 1, which.min) - 1,
  smooth = round(risk + 0.5 * rnorm(n), 4),
  graded = pmin(pmax(round(3 + risk + rnorm(n)), 1), 5),
  gappy = ifelse(runif(n) < 0.2, NA, round(risk + rnorm(n), 1)),
  family = sample(80, n, TRUE)
)
data$month <- ceiling(data$time)
horizons <- c(3.5, 7.5, 14.5)
markers <- c(smooth = "smooth", graded = "graded", gappy = "gappy")
complete <- na.omit(data)

curves <- function(rows, marker, status) {
  timeROC(rows$time, status, rows[[marker]], cause = 1, times = horizons, iid = TRUE)
}
describe <- function(marker, status) {
  found <- curves(data, marker, status)
  competing <- any(status == 2)
  list(
    auc = unname(if (competing) found$AUC_2 else found$AUC),
    se = unname(if (competing) found$inference$vect_sd_2 else found$inference$vect_sd_1),
    incidence = unname(found$CumulativeIncidence)
  )
}
harrell <- function(marker, ...) {
  found <- concordance(Surv(data$month, data$status == 1) ~ data[[marker]], reverse = TRUE, ...)
  list(estimate = found$concordance, se = sqrt(found$var))
}

pair <- lapply(c("smooth", "gappy"), function(marker) curves(complete, marker, complete$status))
fits <- lapply(c("smooth", "gappy"), function(marker) {
  coxph(as.formula(paste("Surv(month, status == 1) ~", marker)), complete)
})
both <- concordance(fits[[1]], fits[[2]])
tied <- Score(list(data$graded), Hist(month, status) ~ 1, data, times = horizons, cause = 1,
              metrics = "auc", null.model = FALSE)$AUC$score
brier <- Score(list(plogis(data$smooth - 1)), Hist(time, status) ~ 1, data, times = 7.5, cause = 1,
               metrics = "brier", null.model = FALSE)$Brier$score$Brier

write_json(list(
  data = as.list(data), horizons = horizons, brier = brier,
  one_event = lapply(markers, describe, as.numeric(data$status == 1)),
  competing = lapply(markers, describe, data$status),
  tied_times = list(auc = tied$AUC, se = tied$se),
  concordance = lapply(markers, harrell),
  clustered_concordance = harrell("smooth", cluster = data$family),
  difference = list(
    estimate = unname(pair[[1]]$AUC_2 - pair[[2]]$AUC_2),
    se = unname(apply(pair[[1]]$inference$mat_iid_rep_2 - pair[[2]]$inference$mat_iid_rep_2, 2, sd)) /
      sqrt(nrow(complete))
  ),
  concordance_difference = list(
    estimate = -diff(unname(both$concordance)), se = sqrt(c(c(1, -1) %*% both$var %*% c(1, -1)))
  )
), "tests/reference/follow_up.json", digits = NA, auto_unbox = TRUE, na = "null")
