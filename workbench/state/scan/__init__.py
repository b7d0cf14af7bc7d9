"""A user's own scan, and what they do to it."""
