"""Job files, tables, CAD and mesh files, and results on disk."""
