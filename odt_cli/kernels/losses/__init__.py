"""The losses as kernels see them: `interface.py` says what one must answer."""
