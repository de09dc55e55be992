"""Plots, and documents that print to a terminal or to one HTML page."""
