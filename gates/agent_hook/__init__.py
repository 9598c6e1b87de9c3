"""The hook that a coding agent calls before each shell command and each edit."""
