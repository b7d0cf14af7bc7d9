"""Our own pyramid, built on attention that knows distances. The locator shares its encoder."""
