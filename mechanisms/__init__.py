"""What a Try can cite: whether it exists, is new, is proved and is still in force."""
