"""Scores the hardness formulas on measurements: python bench/hardness_accuracy.py FOLDER

FOLDER holds jominy_heats.csv (grade, elements, then HRC in columns J1.5, J3 and so on) and
traverse_20CrMo.csv (depth, carbon and HV).
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq

import casehard as ch
from casehard.carburizing.hardenability import response
from casehard.carburizing.steel import ELEMENTS


def jominy_errors(path):
    for grade, heat in pd.read_csv(path, index_col="grade").iterrows():
        measured = heat.filter(regex=r"^J\d")
        curve = {float(name[1:]): hrc for name, hrc in measured.items()}
        errors, corrected = (
            ch.jominy(ch.Steel(**heat.filter(ELEMENTS), jominy=given), list(curve))
            - measured.to_numpy()
            for given in ((), curve)
        )
        print(
            f"{grade:10} mean error {np.abs(errors).mean():4.2f} HRC, "
            f"{np.abs(corrected).mean():4.2f} given its curve; {errors.round().astype(int)}"
        )


def traverse_error(path):
    """The file states no treatment, so the quench is the one that gives the measured core hardness."""
    measured = ch.read_measurements(path)
    (depth, carbon), (_, hv) = measured["profile"], measured["traverse"]

    def predicted(distance):
        treated = response(ch.Steel.grade("SCM420"), ch.Quench(jominy=distance), ch.Temper(180, 1))
        return treated.read(0, carbon, depth)

    distance = brentq(lambda mm: (predicted(mm) - hv)[-4:].mean(), 1, 50)
    print(
        f"traverse   mean error {np.abs(predicted(distance) - hv).mean():.1f} HV, at J{distance:.1f}"
    )


if __name__ == "__main__":
    jominy_errors(Path(sys.argv[1]) / "jominy_heats.csv")
    traverse_error(Path(sys.argv[1]) / "traverse_20CrMo.csv")
