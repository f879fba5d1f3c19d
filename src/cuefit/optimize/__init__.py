"""Maximum likelihood: the search for the best fit, and its intervals."""
