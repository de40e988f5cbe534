"""Worker processes, their queues, and the files that carry bodies to them."""
