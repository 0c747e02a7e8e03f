"""Counts and lists inside a sentence."""

from collections.abc import Sequence
from typing import Any


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[Any], most: int = 8) -> str:
    shown = ", ".join(shortened(str(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."
