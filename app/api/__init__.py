"""HTTP only: routes and guards, as thin adapters over the service."""
