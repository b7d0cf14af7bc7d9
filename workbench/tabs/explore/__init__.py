"""Browse shapes, cut a piece away, and watch a model grow it back."""
