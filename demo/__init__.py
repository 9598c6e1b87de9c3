"""The sample shop that `retro demo` builds."""
