"""The learning loop: evidence, feedback, when to review, the reviewer, repairs and the curator."""
