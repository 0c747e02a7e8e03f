"""What numba lacks: raw spans, structs, explicit vectors, atomics and a safe compilation cache."""
