"""The locator, which finds the hole for a model that is given none."""
