"""Private numerics: coordinates, batches, the solver and the search."""
