# Run from the repository's root. Needs the R packages gamlss.data, mice and MASS (conda-forge: r-<name>).
save <- function(table, name) write.csv(table, file.path("data", name), row.names = FALSE, quote = FALSE, na = "")

save(gamlss.data::dbbmi[c("age", "bmi")], "dbbmi.csv")
save(gamlss.data::db[c("age", "head")], "dbhead.csv")
save(gamlss.data::CD4[c("age", "cd4")], "cd4.csv")
save(with(MASS::GAGurine, data.frame(age = Age, gag = GAG)), "gagurine.csv")
save(with(mice::fdgs, data.frame(sex = ifelse(sex == "boy", "M", "F"), age = round(age, 4), height = hgt, weight = wgt)),
     "fdgs.csv")
save(with(gamlss.data::abdom, data.frame(gestation = x, circumference = y)), "abdom.csv")
save(with(mice::boys, data.frame(age, height = hgt, weight = wgt, genital_stage = gen, pubic_hair_stage = phb,
                                 testicular_volume = tv)), "boys.csv")
