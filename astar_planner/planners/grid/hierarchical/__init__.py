"""Hierarchical A*: a search of the entrances between clusters, and then of short legs."""
