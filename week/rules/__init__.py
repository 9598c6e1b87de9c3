"""The validator's rules. Each takes a `Validation` and yields its findings."""
