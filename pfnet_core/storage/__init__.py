"""What the product keeps on disk: weights files, run folders and its bundled assets."""
