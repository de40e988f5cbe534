"""Train, predict, promote: what every entry point calls."""
