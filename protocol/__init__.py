"""The protocol: constraints that are checked as a command starts, and the record of every run."""
