"""`retro measure`."""

import click


@click.command()
def measure() -> None:
    """Show the figures."""
