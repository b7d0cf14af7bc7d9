"""The tab that starts, watches and uses training runs."""
