"""A problem laid out for the kernels."""
