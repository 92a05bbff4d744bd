"""Asking a hospital's FHIR server what has changed."""
