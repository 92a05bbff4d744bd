"""Who may do what: tokens for programs, and accounts for staff."""
