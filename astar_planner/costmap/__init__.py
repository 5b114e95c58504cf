"""What each cell costs a given robot, and the one collision check."""
