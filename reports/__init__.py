"""Readings of the ledgers, shared by the command line and the UI."""
