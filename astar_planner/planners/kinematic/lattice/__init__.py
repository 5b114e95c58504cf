"""The state lattice: a search over motion primitives that lead from cell to cell."""
