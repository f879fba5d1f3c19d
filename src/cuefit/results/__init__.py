"""Running many fits, and the data that they give. Nothing here draws, prints or saves a result."""
