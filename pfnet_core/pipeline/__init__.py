"""A scan's way through the library: checking, cleaning, posing and completing it."""
