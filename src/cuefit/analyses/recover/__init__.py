"""Parameter and model recovery on simulated people: `recover`."""
