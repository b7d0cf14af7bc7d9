"""Training: a run's options, data and steps. What a model learns is for its task to say."""
