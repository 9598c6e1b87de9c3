"""What the keys do. Each command takes the screen, changes its session and asks for a redraw."""
