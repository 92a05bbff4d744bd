"""How the service is doing, as admin pages and Prometheus metrics, and all that an admin can set."""
