class CoarseHeuristic:
    """For other kernels only."""
