"""Playing a cohort into a running service, as the messages that a hospital would have sent."""
