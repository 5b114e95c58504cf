"""What the searches share: priority queues, and the termination condition."""
