"""One fit to make: the trials, the memory and the answers of one participant."""
