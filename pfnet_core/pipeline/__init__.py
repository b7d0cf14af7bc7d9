"""A scan's way from its points to what they lack."""
