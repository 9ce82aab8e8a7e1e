"""The built-in models of estimates."""
