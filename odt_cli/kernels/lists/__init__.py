"""Nodes of a search over every threshold of numeric features, with rows sorted by each."""
