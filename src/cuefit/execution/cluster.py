"""An executor for the workers of a Dask scheduler."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from cuefit.errors import InputError

TIMEOUT = 15
"""Seconds to wait for the scheduler. Its workers may take as long as their queue does."""


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Connect to a running Dask scheduler, which stays up afterwards.

    Tasks of a worker that dies go to the others.

    Parameters
    ----------
    address : str
        The scheduler's, such as "tcp://10.0.0.1:8786".

    Returns
    -------
    context manager
        It gives the `executor` for `fit`, `run` or `inference.recover`.
    """
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "--scheduler needs Dask, which is the `cluster` extra. In your clone of cuefit, run: "
            'pip install ".[cluster]"'
        ) from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler needs an address, such as tcp://10.0.0.1:8786.")
    try:
        client = Client(address, timeout=TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}: {error}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    # A task carries its own trials, so Dask's advice to send large data ahead does not apply.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "2 GB"}):
        try:
            yield client.get_executor(pure=False)
        except CancelledError:
            raise ConnectionError(f"The scheduler at {address} went away. Run again.") from None
        except KilledWorker:
            raise ConnectionError(
                "Several workers died on the same task. Give them more memory, and run again."
            ) from None
