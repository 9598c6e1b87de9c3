"""Automations: the agent builds and trials them, and only a person makes one live."""
