"""Fronts of (loss, second sum), for the search under a rule. docs/constraints.md defines the terms."""
