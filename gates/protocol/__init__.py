"""The protocol's gate: constraints checked as a command starts, and every run on record."""
