"""From complete shapes to the partial ones that a sensor would give."""
