"""A fitted tree for people: as text, rules, DOT and pictures."""
