"""Simulate, fit and compare Bayesian models of multisensory perception."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `cuefit --help` waits for neither JAX nor pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
