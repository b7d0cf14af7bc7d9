"""Training runs, as the window starts and watches them."""
