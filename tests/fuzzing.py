"""Whatever a file holds, its reader returns or raises InputError.

python -m fuzzing READER SECONDS fuzzes one reader with atheris. A failing input is written to
tests/fuzz/, where test_hard_use.py replays it.
"""

import contextlib
import gc
import random
import re
import sys
import tempfile
import warnings
from pathlib import Path
from types import FunctionType

import casehard as ch

FINDINGS = Path(__file__).with_name("fuzz")
EXAMPLES = Path(__file__).parents[1] / "examples"

_STAGES = "Stage;Duration (min);Temp (°F);CP;Ramp\nheat;60;1700;0,6;yes\nboost;240;1700;1,1;no\n"
_LOG = """Furnace 3
Date,Time,Temperature,Carbon
,,°C,%
30.01.2026,23:58:00,920,1.1
30.01.2026,23:59:30,921,1.1
31.01.2026,00:01:00,919,0.9
"""
_ELAPSED = "elapsed (h:mm)\ttemp\tpotential\n0:00\t900\t1\n0:01\t910\t1\n0:02\t920\t1\n"
_TRIALS = "Run,Wire,Amps,Ra1,Ra2,y\n" + "".join(
    f"{n},{'ab'[n % 2]},{n % 3},{n}.5,{n + 1}.5,{n + 1}\n" for n in range(1, 11)
)
_DECK = """*Part, name=P
*Node, nset=all
1, 0, 0
2, 4, 0
3, 4, 4
4, 0, 4
5, 8, 2
*Element, type=DCAX4, elset=a
1, 1, 2, 3, 4
*Element, type=DCAX3
2, 2, 5, 3
*Nset, nset=base, generate
1, 2, 1
*Elset, elset=b
a, 2
*Surface, type=ELEMENT, name=top
a, S3
*End Part
*Assembly
*Instance, name=I, part=P
1, 0, 0
0, 0, 0, 0, 0, 1, 0
*End Instance
*Nset, nset=more, instance=I
3, 4
*End Assembly
"""
_DRAWING = """0 SECTION 2 ENTITIES
0 LINE 8 a 10 0 20 0 11 20 21 0  0 ARC 8 a 10 10 20 0 40 10 50 0 51 180  0 CIRCLE 8 b 10 10 20 4 40 1
0 POLYLINE 66 1 70 1  0 VERTEX 10 4 20 2 42 0.5  0 VERTEX 10 6 20 2  0 VERTEX 10 5 20 4  0 SEQEND
0 ENDSEC 0 EOF"""
_MESH = """$MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
1 1 "base"
$EndPhysicalNames
$Nodes
4
1 0 0 0
2 4 0 0
3 4 4 0
4 0 4 0
$EndNodes
$Elements
3
1 1 2 1 1 1 2
2 2 2 2 1 1 2 3
3 2 2 2 1 1 3 4
$EndElements
"""

# For each reader: its function and arguments, the file's suffix, and files that it reads.
READERS = {
    "recipe": ("read_recipe", {}, ".csv", [_STAGES, _LOG, _ELAPSED]),
    "trials": ("read_trials", {"targets": "y"}, ".csv", [_TRIALS]),
    "measurements": ("read_measurements", {}, ".csv", ["Depth (µm),C,HRC\n100,0.8,60\n900,,48\n"]),
    "job": (
        "read_job",
        {},
        ".toml",
        [(EXAMPLES / f"{name}.toml").read_text("utf-8") for name in ("pinion-design", "plate")],
    ),
    "abaqus": ("read_part", {}, ".inp", [_DECK]),
    "dxf": ("read_part", {"units": "mm"}, ".dxf", ["\n".join(_DRAWING.split()) + "\n"]),
    "gmsh": ("read_part", {}, ".msh", [_MESH]),
}


def read(reader, data, folder):
    function, arguments, suffix, _ = READERS[reader]
    path = Path(folder) / f"input{suffix}"
    path.write_bytes(data)
    return getattr(ch, function)(path, **arguments)


_ODD = [
    *b"nan inf -inf 1e308 1e-320 1e20 -1 0 1 2 0.5 99 2147483648 99999999999999999999".split(),
    *b"true [] [[]] [1] [1,2] [1,2,3] {} {a=1} 'x' '' 2026-01-01 25:61 0:00 1,5 - ".split(),
    b"",
]


def swap_a_token(data, rng):
    """Bytes changed at random seldom pass the syntax, so this changes whole values and lines."""
    pattern = rng.choice([rb"[\w.:+-]+", rb"[\d.]+", rb"(?<== ).*", rb".*\n"])
    if not (found := list(re.finditer(pattern, data))):
        return data
    old, other = rng.choice(found), rng.choice(found)
    return (
        data[: old.start()]
        + rng.choice([other[0], 2 * old[0], *rng.sample(_ODD, 3)])
        + data[old.end() :]
    )


def fuzz(reader, seconds):
    import atheris

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as corpus:
        for count, seed in enumerate(READERS[reader][3]):
            read(reader, seed.encode(), folder)
            (Path(corpus) / str(count)).write_bytes(seed.encode())
        for item in gc.get_objects():
            if (
                type(item) is FunctionType
                and "casehard" in Path(item.__code__.co_filename).parts[-4:]
            ):
                atheris.instrument_func(item)

        def attempt(data):
            with contextlib.suppress(ch.InputError):
                read(reader, data, folder)

        def mutate(data, most, seed):
            rng = random.Random(seed)
            return (
                atheris.Mutate(data, most) if rng.random() < 0.2 else swap_a_token(data, rng)[:most]
            )

        warnings.simplefilter("error", RuntimeWarning)
        limits = f"-max_total_time={seconds}", "-timeout=20", "-max_len=2000", "-verbosity=0"
        atheris.Setup(
            [reader, corpus, *limits, f"-artifact_prefix={FINDINGS / reader}-"],
            attempt,
            custom_mutator=mutate,
        )
        atheris.Fuzz()


if __name__ == "__main__":
    fuzz(*sys.argv[1:])
