"""From a table to a model, with tuning and held-out scores: the one path of `odt fit` and the estimator."""
