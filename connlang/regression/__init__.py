"""Fits of an outcome to predictors, by least squares or as a mixed model. It knows arrays alone."""
