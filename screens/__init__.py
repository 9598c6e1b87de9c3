"""Screens, dialogs and their widgets."""
