"""The manual's examples run, page by page, in a folder that holds the example files."""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

import casehard as ch

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_and_links(page, command, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("job.toml").write_text(code, encoding="utf-8")
            assert ch.read_job("job.toml").title
        elif language == "sh":
            for line in re.findall(r"^casehard (.*)", code.replace("\\\n", " "), re.MULTILINE):
                assert command(*shlex.split(line)).out
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_docstring_examples():
    names = (module.name for module in pkgutil.walk_packages(ch.__path__, "casehard."))
    modules = (importlib.import_module(name) for name in names if "._" not in name)
    failed, attempted = map(sum, zip(*map(doctest.testmod, modules), strict=True))
    assert failed == 0 < attempted
