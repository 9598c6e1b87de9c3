"""What a Try can cite: one module in `sorts/` for each sort of mechanism."""
