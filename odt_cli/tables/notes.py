"""What the reader tells a table's owner. Nothing is left out or merged without a note."""

from collections import defaultdict
from dataclasses import dataclass

from odt_cli.support.wording import listed

_FEW_CELLS = 5
_FEW_SHARE = 0.01


@dataclass(frozen=True)
class Topic:
    heading: str
    remedy: str = ""  # the option that overrules; a table in memory has no options


READ_AS_MISSING = Topic("Read as missing", "--missing sets the words for that")


class Notes:
    """Remarks on many columns, gathered into one line for each topic."""

    def __init__(self) -> None:
        self._details: dict[Topic, list[str]] = defaultdict(list)

    def add(self, topic: Topic, detail: str) -> None:
        self._details[topic].append(detail)

    def lines(self, with_remedies: bool) -> list[str]:
        lines = []
        for topic, details in self._details.items():
            remedy = f" ({topic.remedy})" if with_remedies and topic.remedy else ""
            lines.append(f"{topic.heading}: {listed(details)}{remedy}")
        return lines


def are_few(count: int, total: int) -> bool:
    """Whether so many cells or rows may be slips, for which a note is enough."""
    return count <= max(_FEW_CELLS, _FEW_SHARE * total)
