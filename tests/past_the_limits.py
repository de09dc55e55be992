"""A script: each stated limit must refuse within 3 GB of new memory and 10 s of processor time."""

import resource
import signal
from pathlib import Path

import ezdxf
import numpy as np
import pytest

import casehard as ch
from casehard import learn
from casehard.experiments import LLMRegressor
from casehard.io.recipe_grid import RecipeGrid
from casehard.optimize import minimize
from cases import LOADS, STEEL, benchmark_square, recipe


def written(name, text="", size=0):
    with Path(name).open("w") as file:
        file.write(text)
        file.truncate(size or None)  # the rest is a hole, which takes no disk
    return name


def nested_blocks(depth, copies):
    drawing = ezdxf.new(units=4)
    drawing.blocks.new("0").add_circle((0, 0), 1)
    for level in range(1, depth + 1):
        block = drawing.blocks.new(str(level))
        for copy in range(copies):
            block.add_blockref(str(level - 1), (copy, 0))
    drawing.modelspace().add_blockref(str(depth), (0, 0))
    drawing.saveas("nested.dxf")
    return "nested.dxf"


def rows(count, columns=2):
    inputs = np.random.default_rng(0).random((count, columns))
    return inputs, inputs[:, 0]


def endless(*shape):
    return np.broadcast_to(1.0, shape)


PLATE, AXIS = ch.Plate(9), {"from": 1, "to": 2, "count": 2000}
SAW = [(0, -9), *((n, 5 * (n % 2)) for n in range(90_000)), (90_000, -9)]
LOAD = ch.Load(LOADS[1], STEEL, PLATE, 1, at_carbon=0.35)
CASES = [
    ("5,000,000", lambda: ch.Mesh(endless(10**9, 2), [(0, 1, 2)])),
    (
        "5,000,000",
        lambda: ch.simulate(recipe((850, 0.01, 1)), STEEL, ch.Outline(SAW)),
    ),
    ("2,000,000", lambda: ch.Outline(endless(10**9, 2))),
    ("200,000", lambda: ch.Recipe(iter(lambda: LOADS[1].stages[0], None))),
    ("1,000,000,000", lambda: ch.sweep(200_000 * [LOADS[1]], STEEL, benchmark_square(101))),
    ("1,000,000,000", lambda: RecipeGrid(LOADS[1], {f"stage{n}.hours": AXIS for n in (1, 2, 3)})),
    ("200 loads", lambda: ch.calibrate(201 * [LOAD])),
    ("4,000", lambda: ch.Load(LOADS[1], STEEL, PLATE, profile=endless(2, 10**9))),
    (
        "samples",
        lambda: ch.scatter(LOADS[1], STEEL, PLATE, ch.Spec((1, 2), at_carbon=0.35), samples=10**9),
    ),
    ("25,000", lambda: learn.LSSVMRegressor().fit(*rows(200_000))),
    ("25,000|rows", lambda: learn.TunedLSSVM().fit(*rows(200_000))),
    ("1,000", lambda: learn.ProcessRegressor().fit(*rows(50_000))),
    ("solver='lbfgs'", lambda: learn.BPNNRegressor((300, 300)).fit(*rows(100))),
    ("smaller network", lambda: learn.BPNNRegressor((10**5, 10**5), "lbfgs").fit(*rows(100))),
    ("16 columns", lambda: learn.shapley_values(np.sum, endless(1, 40), endless(1, 40))),
    ("population", lambda: minimize(np.sum, [(0, 1)] * 10**4, population=10**5)),
    ("queries", lambda: LLMRegressor().fit(*rows(9)).prompts(rows(10**6)[0])),
    ("20 MB", lambda: ch.read_job(written("job.toml", size=10**10))),
    ("nested", lambda: ch.read_job(written("job.toml", "a = " + "[" * 10**5))),
    ("300 MB", lambda: ch.read_recipe(written("log.csv", size=10**10))),
    ("2,000 columns", lambda: ch.read_trials(written("wide.csv", "a," * 10**6 + "\n1"), "a")),
    ("300 MB", lambda: ch.read_part(written("part.inp", size=10**10))),
    ("100|itself", lambda: ch.read_part(written("part.inp", "*Include, input=part.inp"))),
    ("32", lambda: ch.read_part(nested_blocks(40, 1))),
    ("500,000", lambda: ch.read_part(nested_blocks(12, 10))),
    ("4000 MB", lambda: ch.load(written("model.casehard", size=10**10))),
]

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 3 * 10**9, -1))
signal.signal(signal.SIGPROF, signal.default_int_handler)
for message, call in CASES:
    signal.setitimer(signal.ITIMER_PROF, 10)
    with pytest.raises(ch.InputError, match=message):
        call()
signal.setitimer(signal.ITIMER_PROF, 0)
print("all refused")
