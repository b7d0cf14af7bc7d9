"""The baseline with no learning, which completes by symmetry alone."""
