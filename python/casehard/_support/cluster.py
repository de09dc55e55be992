"""Work on many machines, through joblib's active back end."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from casehard._support.errors import InputError, optional_module
from casehard._support.types import Progress

T = TypeVar("T")
_TASKS_FOR_EACH_WORKER = 4


def remote_workers() -> int:
    """How many tasks a Dask back end runs at once; 0 if none is active."""
    if "joblib" not in sys.modules:
        return 0
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend()
    return max(1, backend.effective_n_jobs(-1)) if "dask" in type(backend).__name__.lower() else 0


def row_batches(rows: int, most: int) -> list[slice]:
    """Of at most `most` rows, and enough of them to keep a cluster's workers busy."""
    size = max(1, min(most, -(-rows // (_TASKS_FOR_EACH_WORKER * remote_workers() or 1))))
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def run_tasks(tasks: Sequence[Callable[[], T]], progress: Progress = None) -> Iterator[T]:
    """The results in order.

    A task carries its own data. Passed as arguments, Dask would keep the data on one worker, and
    lose it with that worker.
    """
    from joblib import Parallel, delayed

    results = Parallel(
        n_jobs=-1 if remote_workers() else None, batch_size=1, return_as="generator"
    )(delayed(task)() for task in tasks)
    for count, result in enumerate(results, start=1):
        if progress:
            progress(count / len(tasks))
        yield result


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Inside, sweeps, scatter studies and cross-validation run on this Dask scheduler's workers."""
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    distributed = optional_module("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {scheduler} has no workers.") from None
        with parallel_config(backend="dask"):
            yield
