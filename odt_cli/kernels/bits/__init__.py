"""Nodes of a search over 0/1 columns, with rows packed into words."""
