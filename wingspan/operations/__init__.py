"""Each call from a table to its result, with no server. The library and the service both run these."""
