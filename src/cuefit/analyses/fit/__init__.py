"""Maximum-likelihood fits of each model to each participant: `fit` and `analyse`."""
