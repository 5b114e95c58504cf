"""Stand-ins for a robot: a simulated one, and recorded logs."""
