"""The dark and the light theme."""

from textual.theme import Theme

DARK = Theme(
    name="retro-dark",
    primary="#6cb0f5",
    success="#5fc98b",
    warning="#e5b454",
    error="#f2706d",
    foreground="#dfe3ea",
    background="#14171d",
    surface="#1d222b",
    panel="#252b36",
    variables={
        "quiet": "#8f98a8",
        "keyword": "#c9a0f5",
        "literal": "#8fd4c8",
        "scrollbar": "#3d4657",
        "scrollbar-background": "#14171d",
    },
)
LIGHT = Theme(
    name="retro-light",
    dark=False,
    primary="#1a62b8",
    success="#17804a",
    warning="#9a6400",
    error="#c22b2b",
    foreground="#1f242c",
    background="#fbfaf7",
    surface="#ffffff",
    panel="#e8e6df",
    variables={
        "quiet": "#666d78",
        "keyword": "#7a3bb8",
        "literal": "#0d6e6e",
        "scrollbar": "#c2c0b8",
        "scrollbar-background": "#fbfaf7",
    },
)
