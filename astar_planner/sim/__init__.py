"""A simulated robot, and the replay of recorded laser logs."""
