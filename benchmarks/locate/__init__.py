"""How well the code index finds what a request will change, and the trainer of its weights."""
