"""The descent from one start to an optimum, and the compiled programs that run it."""
