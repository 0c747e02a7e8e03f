"""Users' own tables. A file becomes a `Sheet` of cells, a `Table` of typed columns, and then a `Problem`."""
