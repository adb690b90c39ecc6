# Writes yes_no.json: synthetic counts, and what epiR 2.0.94 and DTComPair 1.2.6 make of them.
#   Rscript tests/reference/yes_no.R
suppressMessages({library(epiR); library(DTComPair); library(jsonlite)})
set.seed(20270103)

study <- function(positives, negatives) {
  y <- rep(c(1, 0), c(positives, negatives))
  shared <- rnorm(length(y))
  a <- as.numeric(1.6 * y + 0.7 * shared + 0.7 * rnorm(length(y)) > 0.9)
  b <- as.numeric(1.2 * y + 0.7 * shared + 0.7 * rnorm(length(y)) > 0.4)
  cells <- as.table(rbind(c(sum(a & y), sum(a & !y)), c(sum(!a & y), sum(!a & !y))))
  tests <- epi.tests(cells, method = "wilson")$detail
  row <- function(name) unlist(tests[tests$statistic == name, c("est", "lower", "upper")])
  scores <- pv.gs(tab.paired(d = y, y1 = a, y2 = b))
  list(
    data = aggregate(n ~ y + a + b, data.frame(y, a, b, n = 1), sum),
    accuracy = row("diag.ac"), odds_ratio = row("diag.or"),
    kappa = epi.kappa(cells, method = "cohen")$kappa$est,
    ppv = as.list(scores$ppv), npv = as.list(scores$npv)
  )
}
studies <- list(study(40, 60), study(150, 90), study(70, 900))
write_json(studies, "tests/reference/yes_no.json", digits = NA, auto_unbox = TRUE, dataframe = "columns")
