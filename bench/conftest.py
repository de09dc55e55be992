"""Times casehard beside its peers, on one thread, and prints the ratios."""

import platform
import re
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from casehard._support.native import INSTRUCTION_SET

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def pytest_addoption(parser):
    parser.addoption("--write-docs", action="store_true", help=f"rewrite the table in {PAGE.name}")


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def measure(benchmark):
    """measure(work, label, function) times a call.

    `per` divides the time, as for each row of a sweep. `peer` is a label and seconds timed elsewhere.
    """

    def run(work, label, function, *, per=1, rounds=None, note="", peer=None):
        benchmark.group = work
        benchmark.extra_info.update(label=label, per=per, note=note, peer=peer)
        if rounds:
            return benchmark.pedantic(function, rounds=rounds)
        function()
        return benchmark(function)

    return run


def _three_digits(value):
    return f"{float(f'{value:.3g}'):,g}"


def _table(benchmarks):
    works = {}
    for run in (run for run in benchmarks if run.stats.data):
        label, per, note, peer = run.extra_info.values()
        label = f"{label} ({note})" if note else label
        works.setdefault(run.group, []).extend(
            filter(None, [(label, run.stats.median / per), peer])
        )
    lines = ["| Work | Run | Time | Ratio |", "| --- | --- | --- | --- |"]
    for work, runs in works.items():
        for count, (label, seconds) in enumerate(runs):
            time = (
                f"{_three_digits(seconds)} s"
                if seconds >= 1
                else f"{_three_digits(1e3 * seconds)} ms"
            )
            ratio = f"{_three_digits(seconds / runs[0][1])}×" if count else ""
            lines.append(f"| {'' if count else work} | {label} | {time} | {ratio} |")
    return "\n".join(lines)


def pytest_terminal_summary(terminalreporter, config, exitstatus):
    session = config._benchmarksession
    processor = session.get_machine_info()["cpu"].get("brand_raw", platform.machine())
    machine = f"{processor}, {INSTRUCTION_SET}, Python {platform.python_version()}."
    text = f"{machine}\n\n{_table(session.benchmarks)}\n"
    terminalreporter.write(text)
    if config.getoption("--write-docs") and exitstatus == 0 and session.benchmarks:
        before, _, after = re.split(
            r"(?s)(?<=<!-- table -->\n)(.*)(?=<!-- end -->)", PAGE.read_text("utf-8")
        )
        PAGE.write_text(before + text + after, "utf-8")
