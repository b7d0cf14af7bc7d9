"""The orienter, which finds "up" and the front of a scan in any pose."""
