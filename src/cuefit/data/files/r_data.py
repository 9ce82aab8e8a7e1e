"""R's files. Only data frames, arrays, vectors and plain lists of them are converted."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import limits
from cuefit.data.files import nested
from cuefit.data.reading import Reading

_VECTORS = {"LGL", "INT", "REAL", "STR"}
# Codes in R's serialize.c.
_RAW, _PACKAGE, _NAMESPACE, _BASE_NAMESPACE, _UNBOUND, _NULL = 24, 248, 249, 250, 252, 254
_HAS_ATTRIBUTES = 1 << 9
# Within byte code, the flags of these kinds have been read already.
_BYTECODE = {2, 6, 21, 239, 240, 243, 244}


def read(data: bytes, file: str, reading: Reading) -> dict[str, Any]:
    import rdata

    with warnings.catch_warnings():
        # rdata warns when it is not told the extension, and of text in an unknown encoding.
        warnings.simplefilter("ignore", UserWarning)
        try:
            parsed = rdata.parser.parse_data(data)
        except (ValueError, NotImplementedError):
            parsed = _parsed_past_strangers(data)
        converter = rdata.conversion.SimpleConverter(default_encoding=parsed.extra.encoding)
        return dict(nested.tables(_Objects(converter).plain(parsed.object)))


def _parsed_past_strangers(data: bytes) -> Any:
    """Step over the kinds of object at which rdata's parser stops. A fitted `glm` holds one."""
    from rdata.parser import DEFAULT_ALTREP_MAP
    from rdata.parser._parser import RObject, parse_r_object_info
    from rdata.parser._xdr import ParserXDR

    class Parser(ParserXDR):
        def parse_R_object(self, *lists: Any, **known: Any) -> Any:
            start = self.file.tell()
            flags = 0 if known.get("info_int") in _BYTECODE else self.parse_int()
            kind = flags & 0xFF
            if kind in (_RAW, _UNBOUND, _BASE_NAMESPACE):
                if kind == _RAW:
                    self.parse_string(self.parse_int())
                if flags & _HAS_ATTRIBUTES:
                    self.parse_R_object(*lists)
                return RObject(parse_r_object_info(_NULL), None, None)
            if kind == _PACKAGE:
                # A package is written just as a namespace is.
                self.file.seek(start)
                self.file.write(_NAMESPACE.to_bytes(4))
            self.file.seek(start)
            return super().parse_R_object(*lists, **known)

    body = memoryview(data)[data.index(b"X\n", 0, len(b"RDX3\nX\n")) + 2 :]
    parser = Parser(body, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return parser.parse_all()


class _Objects:
    def __init__(self, converter: Any) -> None:
        self.convert = converter.convert

    def plain(self, found: Any) -> Any:
        """An object as frames, arrays, lists and dicts, or None if it cannot hold trials."""
        kind = found.info.type.name
        if kind == "LIST":
            return {name: self._guarded(each) for name, each in self._pairs(found)}
        classes = self._attribute(found, "class")
        if kind == "VEC" and "data.frame" in classes:
            columns = list(self._columns("", found))
            frame = pd.DataFrame(dict(enumerate(cells for _, cells in columns)))
            return frame.set_axis([name for name, _ in columns], axis=1)
        # A fitted model is a list with a class, and its copy of the trials is not wanted.
        if kind == "VEC" and (not classes or {"list", "by"} & set(classes)):
            entries = list(map(self._guarded, found.value))
            names = self._attribute(found, "names")
            if not names:
                return entries
            distinct = all(names) and len(set(names)) == len(names)
            return dict(zip(names, entries, strict=True)) if distinct else entries
        if kind in _VECTORS and "table" not in classes:
            cells, names = self._cells(found), self._column_names(found)
            if cells.shape == (1,):
                return cells[0]
            return pd.DataFrame(cells, columns=names) if names and cells.ndim == 2 else cells
        return None

    def _guarded(self, found: Any) -> Any:
        try:
            return self.plain(found)
        except (ValueError, TypeError, NotImplementedError) as error:
            return nested.Unreadable(str(error))

    def _pairs(self, pairs: Any) -> Iterator[tuple[str, Any]]:
        """The names and values of a workspace, or of an object's attributes."""
        while pairs is not None and pairs.info.type.name == "LIST":
            yield str(self.convert(pairs.tag)) if pairs.tag else "", pairs.value[0]
            pairs = pairs.value[1]

    def _attribute(self, found: Any, name: str) -> list[Any]:
        value = dict(self._pairs(found.attributes)).get(name)
        return [] if value is None else self._bare(value).tolist()

    def _column_names(self, found: Any) -> list[str]:
        names = dict(self._pairs(found.attributes)).get("dimnames")
        if names is None or len(names.value) != 2 or names.value[1].info.type.name != "STR":
            return []
        return self._bare(names.value[1]).tolist()

    def _bare(self, found: Any) -> np.ndarray:
        """A vector without its attributes, in which NaN or None is R's NA."""
        cells = self.convert(replace(found, attributes=None))
        if np.ma.is_masked(cells):
            return cells.astype(float).filled(np.nan) if cells.dtype != bool else _objects(cells)
        return np.asarray(cells, dtype=object if found.info.type.name == "STR" else None)

    def _cells(self, found: Any) -> np.ndarray:
        cells, classes = self._bare(found), self._attribute(found, "class")
        if "factor" in classes:
            levels = np.array([None, *self._attribute(found, "levels")], dtype=object)
            cells = levels[np.nan_to_num(cells).astype(int)]
        elif "integer64" in classes:
            # data.table keeps long ids in the bits of a double. The lowest integer is NA.
            whole = cells.view(np.int64)
            cells = _objects(np.ma.masked_equal(whole, np.iinfo(np.int64).min))
        return cells.reshape(self._attribute(found, "dim") or -1, order="F")

    def _columns(self, name: str, found: Any) -> Iterator[tuple[str, Any]]:
        """A frame's columns. A matrix or frame among them gives several, named as in R."""
        if "data.frame" in self._attribute(found, "class"):
            limits.check("An R data frame", columns=len(found.value))
            for own, column in zip(self._attribute(found, "names"), found.value, strict=True):
                yield from self._columns(f"{name}.{own}" if name else own, column)
        elif found.info.type.name in _VECTORS:
            cells = self._cells(found)
            if cells.size == len(cells):
                yield name, cells.ravel()
                return
            cells = cells.reshape(len(cells), -1, order="F")
            parts = self._column_names(found) or range(1, cells.shape[1] + 1)
            yield from ((f"{name}.{part}", cells[:, i]) for i, part in enumerate(parts))
        elif found.info.type.name == "VEC" and "POSIXlt" not in self._attribute(found, "class"):
            entries = map(self._guarded, found.value)
            yield name, [each if np.isscalar(each) else None for each in entries]


def _objects(masked: np.ma.MaskedArray) -> np.ndarray:
    return np.array(masked.tolist(), dtype=object)
