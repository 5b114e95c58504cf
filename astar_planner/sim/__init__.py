"""Stand-ins for a robot: recorded logs."""
