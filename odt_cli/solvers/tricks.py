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
    floor: bool = True
    annealing: bool = True
    bits: bool = True  # packed bits where the tests are few; sorted columns otherwise
