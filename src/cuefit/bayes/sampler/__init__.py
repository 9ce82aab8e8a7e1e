"""Draw from a hierarchy's posterior. Begin reading at `chains`, which uses the other modules."""
