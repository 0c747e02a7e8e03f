"""Runs in the peers' environment: fits imodels once for each line of input, which is `[PICKLED_PROBLEM, OPTIONS]`.

One process serves all the fits, since loading its compiled code takes far longer than most of them.
"""

import json
import pickle
import sys
import warnings
from pathlib import Path

from benchmarks.peer_worker import measured

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # it warns at each time limit
    for line in sys.stdin:
        path, options = json.loads(line)
        print(json.dumps(measured("imodels", options, pickle.loads(Path(path).read_bytes()))), flush=True)
