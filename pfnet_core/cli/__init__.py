"""The `pfnet` command: one module for each subcommand."""
