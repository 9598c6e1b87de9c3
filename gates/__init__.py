"""The decisions. Every front end calls these and holds no rule of its own."""
