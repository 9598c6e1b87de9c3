"""The Textual app: start-up, palette and themes."""
