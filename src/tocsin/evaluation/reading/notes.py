"""What a reader must be told about a table."""


class Caution(str):
    """A note that changes how every figure should be read, so that a report opens with it."""
