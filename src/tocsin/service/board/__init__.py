"""The ward board and the page of each patient."""
