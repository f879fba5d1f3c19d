"""The engine for priors of any shape and noise that grows, which sums over the source."""
