"""A chart as data, which a page writes as SVG and the public plots draw with matplotlib."""
