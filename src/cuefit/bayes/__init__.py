"""Priors, posteriors, evidence and pooling."""
