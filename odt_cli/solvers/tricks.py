"""Speed-ups that change no optimum. They can be switched off so that tests can show it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tricks:
    similarity: bool = True
    subtraction: bool = True
    deduplication: bool = True
    shallower_first: bool = True
    relaxation: bool = True
    screen_first: bool = True  # screen both sides of a test before either is solved exactly
    budget: bool = True  # a cost on leaves limits their number, and so the depth
    deepening: bool = True  # raise that budget in steps
    side_bounds: bool = True  # bound a side by its leaf, its best stump and the cost of more tests
    light_sides: bool = True  # skip a test with a side that cannot repay the cost of a leaf
    outliers: bool = (
        True  # on noise, bound a range of thresholds with the rows that every good tree gets wrong
    )
    segments: bool = True  # solve a node with only one column left by dynamic programming
    floor: bool = True
    annealing: bool = True
    bits: bool = True  # packed bits where the tests are few; sorted columns otherwise
