"""Nodes of a search over 0/1 features, with rows packed into words."""
