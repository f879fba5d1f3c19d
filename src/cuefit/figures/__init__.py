"""Matplotlib figures. Each draws a table that was computed elsewhere."""
