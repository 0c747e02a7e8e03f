"""A fitted tree where odt is not: as SQL, as a Python module and as a scikit-learn tree."""
