"""Wingspan: a REST service that tells insects apart by their measurements."""
