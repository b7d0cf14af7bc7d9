"""A scan's way through the library: cleaning, posing and filling it."""
