"""The steps that turn a table's columns into terms. `svm.pipeline` puts them in order."""
