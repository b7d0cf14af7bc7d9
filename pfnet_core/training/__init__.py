"""Training: recipes, batches, the step, and the run that strings steps together."""
