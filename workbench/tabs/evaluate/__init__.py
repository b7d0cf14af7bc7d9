"""The tab that scores a model on a whole split."""
