"""Working on a user's own scan: cleaning, posing, filling its holes, and judging the result."""
