"""Pages that work offline: their parts, their charts, and their HTML."""
