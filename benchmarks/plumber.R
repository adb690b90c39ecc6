# pROC behind plumber, on loopback. It returns the AUC and the best cutoff, and no points.
#   Rscript plumber.R PORT
suppressMessages({library(plumber); library(pROC)})
analyse <- function(req) {
  r <- roc(req$body$data$y, req$body$data$m1, levels = 0:1, direction = "<")
  list(auc = as.numeric(ci.auc(r)), cutoff = coords(r, "best", transpose = FALSE))
}
pr() |>
  pr_post("/v1/analyses", analyse) |>
  pr_run(host = "127.0.0.1", port = as.integer(commandArgs(TRUE)), docs = FALSE)
