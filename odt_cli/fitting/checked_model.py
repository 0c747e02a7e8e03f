"""The independent check, carried on to the table: its own values must go where their encoding went."""

import numpy as np

from odt_cli.fitting.decoding import decode
from odt_cli.fitting.encoding import Encoded
from odt_cli.solvers.check import FalseClaim
from odt_cli.tree.flat import Tree
from odt_cli.tree.model import Model
from odt_cli.tree.recount import walk


def checked_model(encoded: Encoded, tree: Tree) -> tuple[Model, np.ndarray]:
    """The model of `tree`, and the node of the model at which each training row ends."""
    table, model = encoded.table, decode(encoded, tree)
    leaf_in_model = model.leaves(table.by_name(), table.n_rows)
    leaf_in_tree = walk(tree, encoded.values).leaf_of_row
    twin = np.full(model.node_count, -1)
    twin[leaf_in_model] = leaf_in_tree
    leaves = np.flatnonzero(twin >= 0)
    same_rows = np.array_equal(twin[leaf_in_model], leaf_in_tree) and len(set(twin[leaves])) == len(leaves)
    if not (same_rows and np.array_equal(model.values[leaves], tree.value[twin[leaves]])):
        raise FalseClaim("the tree on the table's own columns is not the tree that the search found")
    return model, leaf_in_model
