# Cleans a table of visits with growthcleanr's defaults, writes its flags and prints its CPU seconds.
# Usage: Rscript growth.R visits.csv flags.csv [units]
suppressMessages({library(growthcleanr); library(data.table)})
setDTthreads(1)
args <- commandArgs(TRUE)
visits <- read.csv(args[1])
measures <- intersect(c("height", "weight"), names(visits))
long <- rbindlist(lapply(measures, function(measure) {
  data.table(id = visits$id, param = c(height = "HEIGHTCM", weight = "WEIGHTKG")[[measure]],
             days = round(visits$age * 365.25), sex = as.integer(visits$sex == "F"), value = visits[[measure]])
}))
# An empty cell is no measurement, and growthcleanr would count it as one of the day's values.
flags <- rep("Missing", nrow(long))
present <- !is.na(long$value)
time <- system.time(flags[present] <- as.character(
  with(long[present], cleangrowth(id, param, days, sex, value, recover.unit.error = length(args) > 2))
))
write.csv(matrix(flags, ncol = length(measures), dimnames = list(NULL, measures)), args[2], row.names = FALSE, quote = FALSE)
cat(time[["user.self"]] + time[["sys.self"]], "\n")
