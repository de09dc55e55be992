"""Scores design against brute force, and calibration's intervals against made-up furnaces.

python bench/design_accuracy.py 200   that many of each, with seeds from 1000
"""

import sys
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up_furnaces import design_outcome, interval_hits


def main(count):
    seeds = range(1000, 1000 + count)
    print("Share of 90 % intervals that hold the truth")
    print(pd.DataFrame(map(interval_hits, seeds)).mean().round(3).to_string())
    outcomes = pd.DataFrame(map(design_outcome, seeds), seeds).astype(float)
    print(outcomes.agg(["min", "mean", "median", "max"]).round(4).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]))
