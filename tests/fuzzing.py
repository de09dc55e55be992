"""Whatever a file holds, its reader returns or raises InputError.

python -m fuzzing READER SECONDS fuzzes one reader with atheris. A failing input is written to
tests/fuzz/, where test_hard_use.py replays it.
"""

import contextlib
import importlib
import sys
import tempfile
import warnings
from pathlib import Path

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
    import casehard

    function, arguments, suffix, _ = READERS[reader]
    path = Path(folder) / f"input{suffix}"
    path.write_bytes(data)
    return getattr(casehard, function)(path, **arguments)


def fuzz(reader, seconds):
    import atheris

    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as corpus:
        with atheris.instrument_imports(include=["casehard"]):
            error = importlib.import_module("casehard").InputError
            for count, seed in enumerate(READERS[reader][3]):
                read(reader, seed.encode(), folder)
                (Path(corpus) / str(count)).write_bytes(seed.encode())

        def attempt(data):
            with contextlib.suppress(error):
                read(reader, data, folder)

        warnings.simplefilter("error", RuntimeWarning)
        limits = f"-max_total_time={seconds}", "-timeout=20", "-max_len=2000", "-verbosity=0"
        atheris.Setup([reader, corpus, *limits, f"-artifact_prefix={FINDINGS / reader}-"], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    fuzz(*sys.argv[1:])
