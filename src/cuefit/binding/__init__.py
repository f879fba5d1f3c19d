"""A model meets one participant's trials: from free values to each parameter on each trial."""
