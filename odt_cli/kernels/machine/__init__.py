"""What numba lacks: raw spans, structs, explicit vectors, atomics, and quick compilation with a safe cache."""
