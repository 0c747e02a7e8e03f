"""`python -m benchmarks.constraints_peer TASK FILE DEPTH SECONDS GAP`: pystreed for f1, parity or opportunity.

It runs in the peers' environment. FILE holds `values` and `labels`; under a gap the first column is the group.
"""

import json
import sys
import time
import timeit

import numpy as np
from pystreed import STreeDClassifier, STreeDGroupFairnessClassifier

from benchmarks.repeats import repeated

_FAIRNESS = {"parity": "group-fairness", "opportunity": "equality-of-opportunity"}

task, path, depth, seconds, gap = sys.argv[1:]
arrays = np.load(path)
values, labels = arrays["values"].astype(np.int32), arrays["labels"]
limits = {"max_depth": int(depth), "time_limit": float(seconds)}
models, ended = [], []


def fitted() -> float:
    if task == "f1":
        models.append(STreeDClassifier("f1-score", cost_complexity=0, **limits))
    else:
        models.append(
            STreeDGroupFairnessClassifier(_FAIRNESS[task], discrimination_limit=float(gap), **limits)
        )
    took = timeit.timeit(lambda: models[-1].fit(values, labels), number=1)
    ended.append(time.perf_counter())
    return took


fastest = min(repeated(fitted))
is_proved = models[-1].fit_result.is_optimal()
answer = {"seconds": fastest, "predicted": models[-1].predict(values).tolist() if is_proved else None}
print(json.dumps(answer | {"extra_seconds": time.perf_counter() - ended[0]}))
