"""Which rows are one specimen, or of one group, and so are no independent evidence."""
