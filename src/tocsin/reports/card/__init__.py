"""The audit's card as a page, and as a folder of files."""
