"""A training on a server: what it builds on, its fit in a worker, and whether it goes live."""
