"""Standard errors and 95% intervals of the estimates."""
