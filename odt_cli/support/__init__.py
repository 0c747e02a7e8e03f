"""Utilities that know nothing of trees or tables: memory, atomic writes, wording and escaping."""
