"""Figures from the project's own data."""
