"""Our own networks, built on attention that knows distances: the pyramid and the hole locator."""
