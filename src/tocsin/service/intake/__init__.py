"""From a message on the wire to committed records."""
