"""A model as a Python module that needs only the standard library.

Every name and text of the user's is written by `ascii`, so it stays text in a file of any encoding.
"""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from types import ModuleType

from odt_cli.tables import spellings
from odt_cli.tables.columns import Feature
from odt_cli.tree.export import standalone
from odt_cli.tree.model import Model
from odt_cli.tree.round_thresholds import moment_text
from odt_cli.tree.split import Split

_TEMPLATE = '''\
"""A decision tree, exported by odt. It needs Python 3.9 or later, and nothing else.

A row is a dict from column names to cells. None is a missing value. A cell may also be text as the training
file wrote it, so the rows of csv.DictReader will do. One that cannot be read raises ValueError.
"""

from __future__ import annotations

{imports}

TARGET = {target}


def predict(row):
    return LEAVES[leaf(row)]["prediction"]


def details(row):
    """The prediction, and beside it the probabilities, the spread or the rewards."""
    return dict(LEAVES[leaf(row)])


def leaf(row):
    """The number of the leaf that the row reaches."""
    x = read_row(row, COLUMNS)
{tests}


LEAVES = {{
{leaves}
}}


# The rest reads cells as odt does.

{readers}


COLUMNS = {{
{columns}
}}
'''


def as_python(model: Model) -> str:
    answers = model.answers(details=True)
    leaves = {
        node: {name: values[node] for name, values in answers.items()}
        for node, split in enumerate(model.splits)
        if not split
    }
    carried = [_imports_and_body(module) for module in (spellings, standalone)]
    imports = {line for lines, _ in carried for line in lines}
    return _TEMPLATE.format(
        imports="\n".join(sorted(imports, key=lambda line: (line.startswith("from"), line))),
        target=ascii(model.target),
        tests="\n".join(_tests(model, 0, "    ")),
        leaves="\n".join(f"    {node}: {answer!a}," for node, answer in leaves.items()),
        readers="\n\n\n".join(body for _, body in carried),
        columns="\n".join(f"    {feature.name!a}: {_reader(feature)}," for feature in model.features),
    )


def _tests(model: Model, node: int, indent: str) -> Iterator[str]:
    while split := model.splits[node]:
        is_moment = split.threshold is not None and split.feature.kind != "number"
        remark = f"  # {moment_text(int(split.threshold or 0))}" if is_moment else ""
        yield f"{indent}if {_condition(split)}:{remark}"
        yield from _tests(model, node + 1, indent + "    ")
        node = model.shape.right[node]
    yield f"{indent}return {node}"


def _condition(split: Split) -> str:
    value = f"x[{split.feature.name!a}]"
    if split.categories:
        return f"{value} in {(*split.categories, None) if split.missing_left else split.categories!a}"
    if split.threshold is None:
        return f"{value} is None"
    guard = f"{value} is None or" if split.missing_left else f"{value} is not None and"
    return f"{guard} {value} <= {split.threshold!r}"


def _reader(feature: Feature) -> str:
    """The call of `standalone` that makes the column's reader, without the arguments that are defaults."""
    arguments: dict[str, object] = {"missing": feature.missing}
    if feature.kind == "category":
        name, arguments = "category", {"categories": feature.categories, **arguments}
    elif feature.kind == "number":
        name = "number"
        arguments |= {"prefix": feature.prefix, "suffix": feature.suffix, "decimal_mark": feature.decimal}
        arguments |= {"has_limits": feature.has_limits, "is_fraction": feature.is_fraction}
        arguments |= {"is_decimal_open": feature.is_decimal_open, "blanks": feature.blanks}
    else:
        name = "moment"
        arguments |= {"is_time": feature.kind == "time", "order": feature.dates, "blanks": feature.blanks}
        arguments |= {"first_year": feature.first_year, "date_format": feature.date_format}
    parameters = inspect.signature(getattr(standalone, name)).parameters
    given = (f"{key}={value!a}" for key, value in arguments.items() if value != parameters[key].default)
    return f"{name}({', '.join(given)})"


@cache
def _imports_and_body(module: ModuleType) -> tuple[list[str], str]:
    """A module's imports from the standard library, and all that follows its imports."""
    source = inspect.getsource(module)
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
    lines = [ast.unparse(node) for node in imports]
    body = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip()
    return [line for line in lines if "odt_cli" not in line], body
