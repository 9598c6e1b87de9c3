"""What a command line would run, and the commands that a project declares. Nothing is run."""
