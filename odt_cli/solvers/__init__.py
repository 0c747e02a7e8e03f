"""The algorithms, behind `odt_cli.solvers.solve.solve(problem, options)`."""
