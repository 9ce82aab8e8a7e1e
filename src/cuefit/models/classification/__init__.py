"""The built-in models of choices, and of choices with their times."""
