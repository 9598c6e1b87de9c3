"""Types and small values. Nothing here does I/O."""
