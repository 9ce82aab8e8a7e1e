"""Turn files into tables."""
