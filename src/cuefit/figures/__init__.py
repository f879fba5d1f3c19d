"""Matplotlib figures. Each draws a table that was computed elsewhere."""

import lazy_loader

# The names in __init__.pyi load on first use, so that Matplotlib is imported only to draw.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
