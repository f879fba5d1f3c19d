"""From files to trials: readers, column mapping, checks and designs."""
