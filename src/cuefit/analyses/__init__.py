"""The analyses that users call. Each has its run, one result class, and the blocks that describe it."""
