"""The routes and pages."""
