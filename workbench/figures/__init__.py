"""Pictures for papers, drawn from a saved scene with no display and no OpenGL."""
