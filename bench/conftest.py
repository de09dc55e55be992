"""Times casehard beside its peers, on one thread, and prints the ratios."""

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def measure(benchmark, request):
    """measure(group, function) times a call; `per` divides the time, as for each row of a sweep."""

    def run(group, function, *, per=1, rounds=None, **notes):
        benchmark.group = group
        benchmark.extra_info.update(per=per, **notes)
        if rounds:
            return benchmark.pedantic(function, rounds=rounds)
        function()
        return benchmark(function)

    return run


def pytest_terminal_summary(terminalreporter, config):
    groups = {}
    for run in config._benchmarksession.benchmarks:
        if run.stats.data:
            notes = dict(run.extra_info)
            seconds = run.stats.median / notes.pop("per")
            groups.setdefault(run.group, []).append(
                (run.name.removeprefix("test_"), seconds, notes)
            )
    terminalreporter.section("median times, and ratios to the first of each group")
    for group, runs in groups.items():
        terminalreporter.line(group)
        for name, seconds, notes in runs:
            ratio = seconds / runs[0][1]
            terminalreporter.line(
                f"  {name:46} {1e3 * seconds:11.4f} ms {ratio:9.2f}×  {notes or ''}"
            )
