"""Planning in space and time, among moving obstacles."""
