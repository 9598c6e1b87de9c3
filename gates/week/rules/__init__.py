"""The validator's rules. Each takes a `Case` and yields its findings."""
