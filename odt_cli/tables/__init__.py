"""Users' own tables, from files or from memory to typed columns. Nothing here knows of trees.

    files.read_sheet, frames.from_memory      a `Sheet`: named columns of cells whose kinds are still open
    features.read_features, target.read_*     for training: each `Column`, with a `Feature` that says how it was read
    matching.read_rows                        for a fitted model: the same columns again, by those features

Training has to guess, and notes each guess that leaves out or merges anything. New rows are read without guessing.
"""
