"""The tab that sets models side by side."""
