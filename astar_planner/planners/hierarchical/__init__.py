"""Hierarchical A*: a search of the crossings between clusters, and then of short legs."""
