"""What the user has chosen, and what follows from it. No Qt."""
