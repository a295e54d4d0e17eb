"""Makes a config from the elements that a user points at."""
