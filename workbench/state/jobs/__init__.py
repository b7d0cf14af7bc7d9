"""What the session has done in other processes. Importing it loads no torch."""
