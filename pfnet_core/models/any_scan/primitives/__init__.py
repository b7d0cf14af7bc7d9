"""Simple solids that explain a scan: where the network guesses a blur, they give exact surface."""
