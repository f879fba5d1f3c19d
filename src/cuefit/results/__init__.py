"""A whole analysis: running many fits, and keeping, ranking and saving what they give."""
