"""What a Try can cite: one module for each sort of mechanism, behind the interface in `sort.py`."""
