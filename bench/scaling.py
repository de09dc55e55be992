"""Times every public function and command on a small, a usual and a ten-times input.

python bench/scaling.py [WORD]   only the rows whose name has WORD

Each run is a forked process. It reports its seconds, the memory that it added at its peak, and the
longest that Ctrl-C would have waited.
"""

import contextlib
import io
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import casehard as ch
from casehard import learn
from casehard.cli import app
from casehard.optimize import minimize

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from cases import furnace_log, recipe, tensor_mesh, write_dxf

STEEL, RECIPE = ch.Steel.grade("18CrNiMo7-6"), recipe((945, 5.2, 1.12), (935, 1.9, 0.78))
SPEC = ch.Spec((0.9, 1.3), at_carbon=0.38, surface_carbon=(0.66, 0.86))
JOB = """steel = "8620"
part = {{ shape = "gear-tooth", module = {module}, teeth = 31 }}
stage = [{{ celsius = 935, hours = 5, potential = 1.1 }}, {{ celsius = 935, hours = 2, potential = 0.8 }}]
"""
DRAWING = "spec = { case_depth = [0.7, 1.1], at_carbon = 0.4 }\nfurnace = {}\n"


def table(rows, columns=5):
    rng = np.random.default_rng(7)
    inputs = rng.random((rows, columns))
    return inputs, np.sin(3 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] + rng.normal(
        0, 0.03, rows
    )


def table_file(rows):
    pd.DataFrame(np.column_stack(table(rows)), columns=[*"abcde", "y"]).to_csv("t.csv", index=False)
    return "t.csv"


def log_file(rows):
    hours, celsius, potential = furnace_log(RECIPE, 3600 * RECIPE.hours / rows)
    times = pd.Timestamp("2026-03-14 22:00") + pd.to_timedelta(hours, "h")
    pd.DataFrame({"Time": times.round("ms"), "Temp": celsius, "CP": potential}).to_csv(
        "l.csv", index=False
    )
    return "l.csv"


def grid(nodes):
    return tensor_mesh(*2 * [np.linspace(0, 0.06 * nodes**0.5, round(nodes**0.5))])


def deck_file(nodes):
    with Path("p.inp").open("w") as file:
        for title, rows, first in zip(
            ("*Node", "*Element, type=DC2D4"), grid(nodes), (0, 1), strict=True
        ):
            np.savetxt(
                file,
                np.c_[1 + np.arange(len(rows)), rows + first],
                "%.9g",
                ",",
                header=title,
                comments="",
            )
    return "p.inp"


def cam(points):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return (30 + 4 * np.sin(5 * angles))[:, None] * np.c_[np.cos(angles), np.sin(angles)]


def drawing_file(lines):
    points = cam(lines)
    ends = zip(points, np.roll(points, 1, axis=0), strict=True)
    return write_dxf("p.dxf", lambda space: [space.add_line(a, b) for a, b in ends])


def field(nodes):
    return ch.simulate(recipe((930, 0.3, 1.1)), STEEL, ch.Mesh(*grid(nodes)))


def loads(count):
    hours = np.linspace(3, 9, count)
    return [
        ch.Load(recipe((930, h, 1)), STEEL, ch.Bar(30), 0.42 * h**0.5, at_carbon=0.35)
        for h in hours
    ]


def job(module=3, more=""):
    Path("j.toml").write_text(JOB.format(module=module) + more)
    return "j.toml"


def command(*arguments):
    return partial(app, list(map(str, arguments)), standalone_mode=False)


def saved(*arguments):
    command(*arguments, "--save=m.casehard")()
    return "m.casehard"


def fitting(model, rows):
    return partial(model.fit, *table(rows))


def predicting(model, rows):
    return partial(model.fit(*table(60)).predict, table(rows)[0])


# The three sizes, and what prepares the call for a size.
WORK = {
    "Mesh, nodes": ((400, 4e5, 4e6), lambda n: partial(ch.Mesh, *grid(n))),
    "simulate, nodes": (
        (400, 4e5, 4e6),
        lambda n: partial(ch.simulate, recipe((930, 0.3, 1)), STEEL, ch.Mesh(*grid(n))),
    ),
    "simulate, outline points": (
        (40, 2e4, 2e5),
        lambda n: lambda: ch.simulate(RECIPE, STEEL, ch.Outline(cam(n))),
    ),
    "simulate, stages": (
        (4, 2000, 2e4),
        lambda n: partial(ch.simulate, ch.Recipe(n // 2 * RECIPE.stages), STEEL, ch.Bar(900)),
    ),
    "sweep, rows": (
        (5, 1e4, 1e5),
        lambda n: lambda: ch.sweep(n * [RECIPE], STEEL, ch.Ball(20)).case_depth(0.4),
    ),
    "carbon_at, nodes and points": (
        (400, 2e5, 2e6),
        lambda n: partial(field(n).carbon_at, table(n)[0][:, :2] * 0.05 * n**0.5),
    ),
    "along_outline, nodes": ((900, 1e5, 1e6), lambda n: partial(field(n).along_outline, 0.35)),
    "history, nodes": ((900, 1e4, 1e5), lambda n: partial(field(n).history, 0.35)),
    "hardness, nodes": (
        (900, 1e5, 1e6),
        lambda n: partial(getattr, field(n).hardness(ch.Quench(medium="oil", diameter=30)), "hv"),
    ),
    "jominy, distances": (
        (13, 1000, 1e4),
        lambda n: partial(ch.jominy, STEEL, np.linspace(1, 50, n)),
    ),
    "write_report, nodes": (
        (900, 3e4, 3e5),
        lambda n: partial(ch.write_report, field(n), "r.html"),
    ),
    "write_vtu, nodes": (
        (900, 1e5, 1e6),
        lambda n: partial(ch.write_vtu, "f.vtu", field(n).mesh, {}),
    ),
    "calibrate, loads": ((1, 10, 100), lambda n: partial(ch.calibrate, loads(n))),
    "design, bar's mm": ((8, 60, 600), lambda n: partial(ch.design, SPEC, STEEL, ch.Bar(n))),
    "scatter, samples": (
        (20, 1e4, 1e5),
        lambda n: partial(ch.scatter, RECIPE, STEEL, ch.Bar(40), SPEC, samples=n),
    ),
    "read_recipe, rows": ((300, 1e5, 1e6), lambda n: partial(ch.read_recipe, log_file(n))),
    "read_trials, rows": ((20, 5e4, 5e5), lambda n: partial(ch.read_trials, table_file(n), "y")),
    "read_part, Abaqus nodes": ((900, 5e4, 5e5), lambda n: partial(ch.read_part, deck_file(n))),
    "read_part, DXF lines": ((40, 3000, 3e4), lambda n: partial(ch.read_part, drawing_file(n))),
    "minimize, dimensions": (
        (2, 50, 500),
        lambda n: partial(minimize, lambda x: x.var(axis=1), [(0, 1)] * n, vectorized=True),
    ),
    "LSSVMRegressor.fit, rows": ((20, 700, 7000), partial(fitting, learn.LSSVMRegressor())),
    "TunedLSSVM.fit, rows": ((12, 70, 700), partial(fitting, learn.TunedLSSVM())),
    "ProcessRegressor.fit, rows": ((12, 70, 700), partial(fitting, learn.ProcessRegressor())),
    "ProcessRegressor.predict, rows": (
        (1, 3000, 3e4),
        partial(predicting, learn.ProcessRegressor()),
    ),
    "BPNNRegressor.fit, rows": ((60, 2e5, 2e6), partial(fitting, learn.BPNNRegressor())),
    "BPNNRegressor.predict, rows": ((1, 5e5, 5e6), partial(predicting, learn.BPNNRegressor())),
    "MSMABPRegressor.fit, rows": ((60, 1e5, 1e6), partial(fitting, learn.MSMABPRegressor((10,)))),
    "MeanShift.fit, rows": ((60, 2000, 2e4), partial(fitting, learn.MeanShift())),
    "casehard simulate, module": (
        (1, 4, 40),
        lambda n: command("simulate", job(n), "--report=r.html"),
    ),
    "casehard sweep, rows": (
        (2, 50, 500),
        lambda n: command("sweep", job(), f"--vary=stage1.hours=4:6:{n}"),
    ),
    "casehard design, module": ((2, 4, 40), lambda n: command("design", job(n, DRAWING))),
    "casehard calibrate, module": (
        (2, 4, 40),
        lambda n: command("calibrate", job(n, "case = { at_carbon = 0.4, measured_depth = 1 }")),
    ),
    "casehard train, rows": (
        (100, 2e4, 2e5),
        lambda n: command("train", table_file(n), "--target=y", "--save=m", "--max-time=2"),
    ),
    "casehard fit, rows": ((10, 30, 300), lambda n: command("fit", table_file(n), "--target=y")),
    "casehard predict, rows": (
        (1, 2000, 2e4),
        lambda n: command(
            "predict", saved("fit", table_file(14), "--target=y"), table_file(n), "--csv=p.csv"
        ),
    ),
    "casehard recommend, rows": (
        (10, 30, 300),
        lambda n: command("recommend", table_file(n), "--maximize=y"),
    ),
}


def measure(name, size):
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        os.chdir(folder)
        call = WORK[name][1](size)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
        looks = [time.perf_counter()]
        signal.signal(signal.SIGALRM, lambda *_: looks.append(time.perf_counter()))
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
        looks.append(time.perf_counter())
    peak = 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    seconds, wait = looks[-1] - looks[0], np.diff(looks).max()
    return f"{size:>9,} {seconds:7.3f} s {(peak - before) / 1e6:5.0f} MB {wait:4.1f} s"


def main(word=""):
    for name in (name for name in WORK if word in name):
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
            cells = [pool.apply(measure, (name, int(size))) for size in WORK[name][0]]
        print(f"{name:32}", *cells, sep=" |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
