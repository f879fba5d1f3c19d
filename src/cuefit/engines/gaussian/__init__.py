"""The quick engine, for estimates that are linear in the noise and log weights that are quadratic."""
