"""What each mechanism gained in a week, and which Try that work backs."""
