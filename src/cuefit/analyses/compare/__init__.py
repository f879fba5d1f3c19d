"""Model selection for a group: `compare`."""
