# Makes synthetic data, and the values that PVBcorrect 0.3.1 and ROCnReg 1.0-9 give for them.
# Run it in this folder: Rscript verification_and_covariates.R
library(PVBcorrect)
library(ROCnReg)
set.seed(1)

n <- 240
ill <- rbinom(n, 1, 0.4)
old <- rbinom(n, 1, 0.3 + 0.3 * ill)
scan <- rbinom(n, 1, 0.25 + 0.55 * ill)
partly <- data.frame(scan, old, y = ifelse(runif(n) < 0.3 + 0.45 * scan + 0.2 * old, ill, NA))
by_scan <- acc_bg(partly, "scan", "y", ci = TRUE, description = FALSE)$acc_results
by_both <- acc_ebg(partly, "scan", "y", "old", saturated_model = TRUE, description = FALSE)

n <- 120
y <- rbinom(n, 1, 0.4)
age <- round(rnorm(n, 60 + 6 * y, 8))
site <- factor(sample(c("east", "north", "west"), n, TRUE))
a <- round(0.08 * age + 0.7 * as.integer(site) + 1.2 * y + rnorm(n), 3)
age[c(5, 50)] <- NA
a[17] <- NA
aged <- data.frame(y, age, site, a)
adjusted <- function(formula) {
  fit <- AROC.sp(formula, "y", 0, aged, "empirical", pauccontrol(TRUE, "FPF", 0.2), B = 0)
  list(auc = fit$AUC[[1]], partial = fit$pAUC[[1]] * 0.2, coefficients = unname(coef(fit$fit)))
}

values <- list(
  verification = list(
    data = as.list(partly),
    by_scan = list(estimates = by_scan$Est, errors = by_scan$SE),
    by_both = list(estimates = by_both$acc_results$Est)
  ),
  covariates = list(data = as.list(aged), age = adjusted(a ~ age), both = adjusted(a ~ age + site))
)
jsonlite::write_json(
  values, "verification_and_covariates.json", digits = NA, na = "null", auto_unbox = TRUE
)
