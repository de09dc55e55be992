import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("uses Linux process control")


@pytest.fixture
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line in this process. Gives .out, .err and .json()."""
    from casehard.cli import main

    class Run:
        def __init__(self, *arguments, code=0):
            monkeypatch.setattr(sys, "argv", ["casehard", *map(str, arguments)])
            with pytest.raises(SystemExit) as ended:
                main()
            self.out, self.err = capsys.readouterr()
            assert (ended.value.code or 0) == code, self.err

        def json(self):
            return json.loads(self.out)

    return Run


@pytest.fixture
def python():
    """Runs a script in a new interpreter, with the shared test inputs importable."""

    def run(script, **options):
        prefix = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        done = subprocess.run(
            [sys.executable, "-c", prefix + script],
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
