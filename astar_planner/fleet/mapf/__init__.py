"""Multi-agent path finding: robots move in lockstep on a graph, and never meet or swap."""
