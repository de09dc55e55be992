"""Errors, threads, atomic writes and the choice of compiled module."""
