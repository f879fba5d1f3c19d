"""`cuefit explore`: models on sliders, and fitting without programming."""
