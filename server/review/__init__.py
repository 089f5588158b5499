"""Background learning: when a review is due, the reviewer and the curator."""
