"""Pictures of maps and plans."""
