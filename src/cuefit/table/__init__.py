"""The checked table of trials, and the scales of its reports."""
