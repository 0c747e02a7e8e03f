"""The search under a rule, and for F1."""
