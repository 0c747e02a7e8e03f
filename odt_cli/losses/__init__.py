"""What a tree minimises. This is the only code that knows what a target is, and it needs numpy alone."""
