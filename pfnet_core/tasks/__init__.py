"""What networks are asked to learn: each task's batches, losses, validation and previews."""
