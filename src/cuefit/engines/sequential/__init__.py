"""The engine for observers that learn."""
