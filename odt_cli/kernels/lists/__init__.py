"""Nodes of a search over every threshold of numeric candidates, with rows sorted by each."""
