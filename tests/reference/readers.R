# Writes readers.json: a synthetic reader study, and what MRMCaov makes of it.
#   Rscript tests/reference/readers.R
suppressMessages({library(MRMCaov); library(jsonlite)})
set.seed(20270102)

data <- expand.grid(case = 1:50, reader = 1:4, modality = 1:3)
data$y <- as.numeric(data$case <= 22)
skill <- c(0.8, 1.1, 1.6)[data$modality] + rnorm(4, sd = 0.3)[data$reader]
seen <- skill * data$y + 0.6 * rnorm(50)[data$case] +
  0.4 * rnorm(150)[data$case + 50 * (data$modality - 1)]
data$graded <- pmin(pmax(round(2.5 + seen + 0.7 * rnorm(600)), 1), 5)
# With nothing shared between readers, the covariances can be negative, and are then taken as 0.
data$smooth <- round(skill * data$y + rnorm(600), 2)

describe <- function(marker) {
  data$rating <- data[[marker]]
  found <- summary(mrmc(empirical_auc(y, rating), modality, reader, case, data = data))
  test <- found$test_equality
  figures <- function(rows) list(estimate = rows$Estimate, se = rows$StdErr, ci = unname(rows$CI))
  list(
    statistic = test$F, df = c(test$df1, test$df2), p_value = test$`p-value`,
    modalities = c(figures(found$test_means), list(df = found$test_means$df)),
    differences = c(figures(found$test_diffs), list(p_value = found$test_diffs$`p-value`))
  )
}
write_json(
  list(data = as.list(data), graded = describe("graded"), smooth = describe("smooth")),
  "tests/reference/readers.json", digits = NA, auto_unbox = TRUE
)
