"""Retrogate: weekly retrospectives as receipts."""
