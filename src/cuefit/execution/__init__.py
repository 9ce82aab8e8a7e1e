"""Where work runs: compiling, workers and checkpoints."""
