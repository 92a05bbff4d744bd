"""The fairness audit: a committee's specification, five layers of figures, and the card that records them."""
