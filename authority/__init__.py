"""What only the operator may do, and the key that signs it."""
