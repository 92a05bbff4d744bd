"""The service's database: its tables, their migrations, and what the batch commands read back from it."""
