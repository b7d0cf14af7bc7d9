"""The parts of the window, one package for each task."""
