"""From parameters to the probability of each answer, its gradient, and the percepts."""
