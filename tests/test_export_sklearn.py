"""`to_sklearn()`, and the tools that take a scikit-learn tree."""

import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from mixed_tables import mixed_table
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, plot_tree
from test_export import LOSSES, fitted

from odt_cli import OptimalTreeClassifier, OptimalTreeRegressor
from odt_cli.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def numbers(rng):
    X = pd.DataFrame(rng.normal(size=(150, 3)).round(1), columns=["a", "b", "c"])
    return X.mask(rng.random(X.shape) < [0, 0.3, 0])


def tree_and_input(estimator, X):
    converted = estimator.to_sklearn()
    return (converted[-1], converted[:-1].transform(X)) if isinstance(converted, Pipeline) else (converted, X)


@pytest.mark.parametrize("loss", LOSSES)
def test_plain_numbers_need_no_pipeline(loss):
    rng = np.random.default_rng(0)
    X = numbers(rng)
    estimator = fitted(X, loss, rng)
    tree = estimator.to_sklearn()
    assert type(tree) is (DecisionTreeRegressor if loss == "squared" else DecisionTreeClassifier)
    splits = [split for split in estimator.tree_.splits if split and split.threshold is not None]
    X = pd.concat(
        [X, X.assign(a=np.nan), *(X.assign(**{each.feature.name: each.threshold}) for each in splits)]
    )
    assert tree.predict(X).tolist() == estimator.predict(X).tolist()
    assert (tree.decision_path(X) != estimator.decision_path(X)).nnz == 0
    if loss in ("errors", "brier", "log"):
        assert tree.predict_proba(X) == pytest.approx(estimator.predict_proba(X))
        assert tree.feature_importances_ == pytest.approx(estimator.feature_importances_)


def test_a_column_of_text_needs_a_pipeline_even_if_it_is_not_tested():
    X = pd.DataFrame({"text": ["a", "b", "a", "b"], "x": [1, 2, 3, 4]})
    assert OptimalTreeClassifier(max_depth=1).fit(X, [0, 0, 1, 1]).to_sklearn().predict(X).tolist() == [
        0,
        0,
        1,
        1,
    ]


@pytest.mark.parametrize("values", [(2**24, 2**24 + 1), (1.0, 1 + 1e-9), (1e300, 2e300), (1e-60, 2e-60)])
def test_values_that_float32_merges_are_refused(values):
    estimator = OptimalTreeClassifier(max_depth=1).fit(np.array(values)[:, None], [0, 1])
    with pytest.raises(InputError, match="float32"):
        estimator.to_sklearn()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("is_mixed", [False, True])
def test_shap_values_add_up_to_the_prediction(loss, is_mixed):
    import shap

    rng = np.random.default_rng(1)
    X = mixed_table(rng, ["city", "dollars", "timestamp", "yes"]).written if is_mixed else numbers(rng)
    estimator = fitted(X, loss, rng)
    tree, encoded = tree_and_input(estimator, X)
    explainer = shap.TreeExplainer(tree)
    totals = explainer.shap_values(encoded).sum(axis=1) + explainer.expected_value
    if loss == "squared":
        assert totals == pytest.approx(estimator.predict(X))
    elif loss in ("cost", "policy"):
        assert tree.classes_[totals.argmax(axis=1)].tolist() == estimator.predict(X).tolist()
    else:
        assert totals == pytest.approx(estimator.predict_proba(X), abs=1e-9)


def test_plot_tree_names_the_encoded_columns():
    X = pd.DataFrame({"city": ["Oslo", "Rome", "Lima"] * 3})
    tree, _ = tree_and_input(OptimalTreeClassifier(max_depth=1).fit(X, [1, 0, 0] * 3), X)
    boxes = plot_tree(
        tree, feature_names=tree.feature_names_in_, ax=FigureCanvasAgg(Figure()).figure.subplots()
    )
    assert boxes[0].get_text().startswith("city is Oslo <= 0.5")


@pytest.mark.skipif(not shutil.which("dot"), reason="dtreeviz needs Graphviz")
@pytest.mark.parametrize("loss", ["errors", "squared"])
def test_dtreeviz_draws(loss):
    import dtreeviz

    X = pd.DataFrame({"city": ["Oslo", "Rome"] * 10, "age": np.arange(20.0)})
    y = ((X.city == "Oslo") & (X.age > 9)).astype(int)
    estimator = (OptimalTreeRegressor if loss == "squared" else OptimalTreeClassifier)(max_depth=2).fit(X, y)
    tree, encoded = tree_and_input(estimator, X)
    picture = dtreeviz.model(tree, encoded, y, feature_names=list(encoded), target_name="y").view().svg()
    assert picture.count('class="node"') >= estimator.tree_.node_count == 5
