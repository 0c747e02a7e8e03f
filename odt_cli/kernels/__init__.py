"""Compiled building blocks: numba only, no I/O."""
