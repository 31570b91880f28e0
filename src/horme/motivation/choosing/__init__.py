"""Which desire to serve now."""
