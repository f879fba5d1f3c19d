"""Each participant's posterior under each model: `sample`."""
