"""What only the operator may do. Every such row is written by `Operator`, in authority.py."""
