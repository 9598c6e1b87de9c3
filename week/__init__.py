"""A draft's way to a row: parse, look up, check, prove and record. And the agent's actions."""
