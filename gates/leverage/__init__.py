"""The leverage gate: the agent builds and trials automations, and a person makes them live."""
