"""Results in words and aligned columns, as `print` and the commands show them."""
