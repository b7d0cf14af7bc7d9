"""Several models on one crop, one model on many crops, and one model on a whole split."""
