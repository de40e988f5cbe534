"""The typed messages: options, limits, the version and the other replies."""
