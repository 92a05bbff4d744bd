"""The Medical Event Data Standard, read and written."""
