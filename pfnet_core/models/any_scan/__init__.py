"""The network for any scan: one-sided, in any pose, with or without a hint."""
