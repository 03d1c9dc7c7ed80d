"""Speed ratios and simulations. Run them all with `make bench`."""
