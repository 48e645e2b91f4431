# gamlss on one sample: Rscript curves.R MODEL SAMPLE.csv AGES.csv
# Prints the CPU seconds of the fit, then the 2.5th and the 97.5th centiles at the ages.
suppressMessages(library(gamlss))
arguments <- commandArgs(trailingOnly = TRUE)
children <- read.csv(arguments[2])
ages <- read.csv(arguments[3])$age
invisible(capture.output(suppressWarnings({
  seconds <- system.time(fit <- switch(arguments[1],
    bcpe = gamlss(value ~ pb(age), ~pb(age), ~pb(age), ~pb(age), family = BCPEo, data = children),
    bct = gamlss(value ~ pb(age), ~pb(age), ~pb(age), family = BCTo, data = children),
    lms = lms(value, age, data = children, trans.x = TRUE, k = 3, calibration = FALSE, plot = FALSE)
  ))
  at <- if (arguments[1] == "lms") predict(fit, newdata = ages) else predictAll(fit, newdata = data.frame(age = ages), data = children)
})))
at <- at[intersect(names(at), c("mu", "sigma", "nu", "tau"))]
centile <- function(p) do.call(paste0("q", fit$family[1]), c(list(p), at))
cat(sum(seconds[1:2]), centile(0.025), centile(0.975), "\n")
