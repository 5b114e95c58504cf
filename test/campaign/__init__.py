"""Random trials that hold the planners to Shapely's geometry. `make campaign` runs them all."""
