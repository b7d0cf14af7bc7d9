"""Our speed beside the peers', measured in one run. docs/speed.md has the method."""
