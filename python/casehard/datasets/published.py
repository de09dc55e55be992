"""Tables from the WEDM paper and the bearing paper."""

import numpy as np
from sklearn.utils import Bunch

_WEDM = [
    (1, 8, 6, 100, 0.151), (1, 16, 7, 150, 0.149), (1, 24, 8, 200, 0.154), (1, 32, 9, 250, 0.157),
    (1.5, 8, 7, 200, 0.146), (1.5, 16, 6, 250, 0.155), (1.5, 24, 9, 100, 0.161), (1.5, 32, 8, 150, 0.173),
    (2, 8, 8, 250, 0.156), (2, 16, 9, 200, 0.165), (2, 24, 6, 150, 0.178), (2, 32, 7, 100, 0.185),
    (2.5, 8, 9, 150, 0.158), (2.5, 16, 8, 100, 0.171), (2.5, 24, 7, 250, 0.212), (2.5, 32, 6, 200, 0.223),
]  # fmt: skip

# Height, outer diameter, inner diameter and wall thickness in mm.
_RINGS = {
    "A": (27.25, 110.20, 95.50, 7.35),
    "B": (14.90, 115.15, 103.90, 5.625),
    "C": (22.3, 125.35, 110.6, 7.375),
}
# In µm at 20, 30, … 100 Hz. The paper's Table 3 says mm, but its Table 4 shows the unit is 0.1 mm.
_TAPER = {
    "A": (139.8, 116.7, 98.7, 101.8, 87.8, 104.0, 90.1, 82.8, 127.7),
    "B": (36.5, 35.8, 29.7, 37.5, 31.5, 36.2, 31.0, 34.3, 46.0),
    "C": (56.3, 47.3, 40.2, 46.8, 43.3, 40.7, 47.3, 46.8, 66.0),
}
_OVALITY = {
    "A": (86.8, 78.3, 84.7, 77.8, 102.2, 101.0, 97.5, 89.5, 94.3),
    "B": (132.2, 128.8, 116.0, 114.5, 153.8, 139.2, 139.0, 157.0, 151.3),
    "C": (93.7, 78.0, 88.8, 113.8, 101.7, 100.3, 90.0, 127.2, 121.0),
}
# Table 4: ring, Hz, then the mean, standard deviation and pass rate of taper and of ovality.
_RECOMMENDED = [
    ("A", 78, 100.8, 42.40, 0.6667, 88.2, 55.27, 0.867),
    ("B", 58, 32.3, 14.00, 0.9667, 120, 66.40, 0.6667),
    ("C", 35, 46.5, 17, 0.8667, 98.50, 50.1, 0.7667),
]
_COMPARED = [
    ("A", 80, 90.17, 31.91, 0.80, 97.5, 44.19, 0.867),
    ("B", 50, 37.5, 13.05, 0.9333, 116, 55.03, 0.60),
    ("C", 40, 40.17, 16.69, 0.8667, 88.83, 40.78, 0.8667),
]


def wedm() -> Bunch:
    """Sixteen wire-EDM trials on a rigid gear: `data` is (16, 4) and `target` is (16,), in mm."""
    table = np.array(_WEDM, dtype=float)
    return Bunch(
        data=table[:, :4],
        target=table[:, 4],
        feature_names=["peak_current_A", "pulse_width_us", "pulse_interval_us", "tracking_Hz_s"],
        target_names=["profile_deviation_mm"],
        DESCR=(
            "Table 6 of 'Prediction of Tooth Profile Deviation for WEDM Rigid Gears Based on "
            "ISSA-LSSVM'."
        ),
    )


def bearing_rings() -> Bunch:
    """Quench distortion of three rings at nine belt frequencies, each the mean of 30 rings.

    `data` is (27, 5), `target` is (27, 2): taper T and ovality R in µm. `groups` names the ring.
    `validation` holds the three later runs at a language model's frequencies, and `compared` the
    groups that the paper sets beside them; both have `data`, `target`, `std` and `pass_rate`.
    """
    frequencies = range(20, 101, 10)
    return Bunch(
        data=np.array([(*size, hertz) for size in _RINGS.values() for hertz in frequencies]),
        target=np.column_stack([np.ravel(list(table.values())) for table in (_TAPER, _OVALITY)]),
        groups=np.repeat(list(_RINGS), len(frequencies)),
        feature_names=[
            "height_mm",
            "outer_diameter_mm",
            "inner_diameter_mm",
            "wall_mm",
            "frequency_Hz",
        ],
        target_names=["taper_um", "ovality_um"],
        validation=_runs(_RECOMMENDED),
        compared=_runs(_COMPARED),
        DESCR="Tables 2 to 4 of 'Application of AI-Driven Methods in Quenching Distortion Control "
        "of Mesh "
        "Belt Furnaces'. Table 4's ovality of 116 µm for ring B at 50 Hz is Table 3's value "
        "at 40 Hz.",
    )


def _runs(rows: list[tuple[str, int, float, float, float, float, float, float]]) -> Bunch:
    values = np.array([row[2:] for row in rows])
    return Bunch(
        data=np.array([(*_RINGS[row[0]], row[1]) for row in rows]),
        groups=np.array([row[0] for row in rows]),
        target=values[:, 0::3],
        std=values[:, 1::3],
        pass_rate=values[:, 2::3],
    )
