"""The numbers that the four source papers print, and data sets generated after their design."""

from casehard.datasets.published import bearing_rings, wedm
from casehard.datasets.simulated import carburizing_profiles, carburizing_shapes, carburizing_square

__all__ = [
    "bearing_rings",
    "carburizing_profiles",
    "carburizing_shapes",
    "carburizing_square",
    "wedm",
]
