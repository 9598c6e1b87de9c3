"""Dialogs, each of which asks one question."""
