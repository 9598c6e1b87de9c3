"""Proofs: running a cited case with the week's work and without it."""
