"""What each loss minimises, in a user's words."""

LOSS_NAMES = {
    "errors": "errors",
    "cost": "cost",
    "brier": "Brier loss",
    "log": "log loss",
    "squared": "squared error",
    "policy": "forgone reward",
    "distance": "the distance from the forests' estimates",
    "f1": "1 - F1",
}
