"""What Retrogate asks of the machine."""
