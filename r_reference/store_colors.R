# Stores R's colour names for the plots. From the top of the repository:
#
#   Rscript r_reference/store_colors.R

names <- colors()
values <- rgb(t(col2rgb(names)), maxColorValue = 255)
writeLines(paste(names, values, sep = ","), "data/r_colors.csv")
