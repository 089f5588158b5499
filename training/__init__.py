"""What makes the shipped weights: samples, and the programs that train on them."""
