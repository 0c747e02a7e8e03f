"""`python -m benchmarks.constraints_peer FILE DEPTH SECONDS [GAP]`: pystreed for F1, or under a gap in parity.

It runs in the peers' environment. FILE holds `values` and `labels`; under a gap the first column is the group.
"""

import json
import sys
import timeit

import numpy as np
from pystreed import STreeDClassifier, STreeDGroupFairnessClassifier

from benchmarks.repeats import repeated

path, depth, seconds, *gap = sys.argv[1:]
arrays = np.load(path)
values, labels = arrays["values"].astype(np.int32), arrays["labels"]
limits = {"max_depth": int(depth), "time_limit": float(seconds)}
models = []


def fitted() -> float:
    if gap:
        models.append(STreeDGroupFairnessClassifier(discrimination_limit=float(gap[0]), **limits))
    else:
        models.append(STreeDClassifier("f1-score", cost_complexity=0, **limits))
    return timeit.timeit(lambda: models[-1].fit(values, labels), number=1)


fastest = min(repeated(fitted))
is_proved = models[-1].fit_result.is_optimal()
print(
    json.dumps({"seconds": fastest, "predicted": models[-1].predict(values).tolist() if is_proved else None})
)
