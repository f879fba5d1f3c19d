"""The old place of the verdict, until its last user has moved."""
