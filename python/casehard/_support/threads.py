import os

from casehard._support.errors import InputError, whole_number


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    count = whole_number("n_jobs", n_jobs, -1024, 1024)
    if count == 0:
        raise InputError("n_jobs = 0 has no meaning. Use a count of threads, or -1 for all cores.")
    return count if count > 0 else max(1, usable_cores() + 1 + count)
