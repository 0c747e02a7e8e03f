"""Nodes of a search over 0/1 candidates, with rows packed into words."""
