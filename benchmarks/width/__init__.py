"""Every command and estimator method, for every algorithm, loss, rule and family of options, beside the best peer.

Each case is run at a usual size and at ten times that size.
"""
