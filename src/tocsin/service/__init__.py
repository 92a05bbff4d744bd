"""The live service: intake, scoring, alerts, and the pages and interfaces that show them."""
