"""A table of answers as JSON, as CSV or as a data frame."""
