"""A scan without its sensor's faults, for what must read its shape. No saved point is changed."""
