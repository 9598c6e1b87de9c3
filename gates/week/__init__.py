"""The week's gate: facts, the validator and the one way into the ledger."""
