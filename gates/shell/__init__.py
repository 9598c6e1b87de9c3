"""What a shell command would really run, worked out without running anything."""
