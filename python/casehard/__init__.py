"""Carburizing simulation and process models for gears and bearings.

Units everywhere: mm, °C, hours and weight percent.
"""

from casehard._support.errors import CaseWarning, InputError
from casehard.carburizing.case import NoCaseDepth
from casehard.carburizing.kinetics import Arrhenius, Kinetics
from casehard.carburizing.recipe import Recipe, Stage
from casehard.carburizing.result import Result
from casehard.carburizing.simulation import simulate
from casehard.carburizing.steel import Steel
from casehard.carburizing.sweeping import Sweep, sweep
from casehard.geometry.gear import GearTooth
from casehard.geometry.line_parts import Ball, Bar, Plate
from casehard.geometry.mesh import Mesh
from casehard.geometry.outline import Outline
from casehard.geometry.part import Part
from casehard.geometry.shapes import Circle, Cylinder, Rectangle, Ring, Trapezoid

__version__ = "0.1.0"
