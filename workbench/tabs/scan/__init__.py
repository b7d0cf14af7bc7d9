"""The tab for a user's own scan."""
