"""The hooks that git and coding agents call."""
