"""What users call, and what they get back: the data of `results/`, able to draw, print and save itself."""
