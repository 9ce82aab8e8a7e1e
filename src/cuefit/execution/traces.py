"""Keep traced programs on disk. JAX's own cache saves the compiling, but not the slower tracing.

Only cuefit's own code is kept. A user's function may depend on anything, so it is traced afresh.
"""

import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import jax

from cuefit.execution.fingerprint import Fingerprints, own_code


def traced(folder: Path, key: Any, function: Callable[..., Any], arguments: Any) -> Any:
    """`function`, or a stored trace of it. `key` holds all that the trace depends on."""
    fingerprints = Fingerprints()
    name = fingerprints((key, own_code(), jax.__version__, jax.default_backend()))
    if fingerprints.saw_other_code():
        return function
    file, (leaves, structure) = folder / f"trace-{name}", jax.tree.flatten(arguments)
    try:
        stored = zlib.decompress(file.read_bytes())  # which also tests its checksum
    except (OSError, zlib.error):
        flat = jax.jit(lambda *leaves: function(*jax.tree.unflatten(structure, leaves)))
        stored = bytes(jax.export.export(flat)(*leaves).serialize())
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            partial = folder / f"{uuid.uuid4().hex}.part"
            partial.write_bytes(zlib.compress(stored))
            partial.replace(file)
    call = jax.export.deserialize(bytearray(stored)).call
    return lambda *arguments: call(*jax.tree.leaves(arguments))
