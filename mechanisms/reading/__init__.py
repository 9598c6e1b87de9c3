"""Reading one version of the project: its files, its tests, its settings and its code."""
