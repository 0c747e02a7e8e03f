"""Nodes of a search over every threshold of numeric columns, with rows sorted by each."""
