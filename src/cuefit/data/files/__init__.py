"""Turn files into tables. The rest of cuefit uses only the names that are listed here."""

from cuefit.data.files.frames import is_frame
from cuefit.data.files.matrices import load_matrix
from cuefit.data.files.sources import each_of, load, load_beside, people
from cuefit.data.table import InputTable

__all__ = ["InputTable", "each_of", "is_frame", "load", "load_beside", "load_matrix", "people"]
