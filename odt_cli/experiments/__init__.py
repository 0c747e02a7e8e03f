"""Grids of runs, the record store, and the tables and plots drawn from it."""
