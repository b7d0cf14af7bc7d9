"""A scan as a cloud with fields: editing it, posing it by hand, and joining new points to it."""
