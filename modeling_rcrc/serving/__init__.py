"""Ways to put a model in front of people."""
