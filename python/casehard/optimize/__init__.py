"""Swarm optimizers for functions on a box."""

from casehard.optimize.driver import METHODS, minimize

__all__ = ["METHODS", "minimize"]
