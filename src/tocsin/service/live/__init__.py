"""Keeping the charts of the patients in hospital, and scoring them as results arrive and hours close."""
