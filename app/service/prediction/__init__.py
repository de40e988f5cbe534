"""A prediction on a server: in a batch on the event loop, or in a worker."""
