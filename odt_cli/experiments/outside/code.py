"""Which outside code a grid names, what identifies it, and how it is loaded on any machine."""

import ast
import hashlib
import json
import os
import pkgutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder, all_suffixes
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from platformdirs import user_cache_path

from odt_cli.experiments.outside.peers import PEERS
from odt_cli.support.atomic import write_atomically
from odt_cli.support.errors import InputError

_INSTALLED = ("stdlib", "platstdlib", "purelib", "platlib")


@dataclass(frozen=True)
class Outside:
    """An outside algorithm as a grid's file gives it."""

    kind: Literal["estimator", "function", "peer"]
    target: str  # "module:name", or a key of PEERS
    params: dict[str, Any] = field(default_factory=dict, hash=False)
    folder: Path = Path()  # where modules are looked for first

    @property
    def module(self) -> str:
        """The top-level one."""
        return PEERS[self.target].module if self.kind == "peer" else self.target.split(":")[0].split(".")[0]

    def stored(self) -> dict[str, Any]:
        """Among the options of a record."""
        return {"algo": "outside", self.kind: self.target, "params": self.params}

    def is_found(self) -> bool:
        return is_importable(self.module, self.folder)

    def require(self) -> None:
        if self.is_found():
            return
        if self.kind == "peer":
            raise InputError(f"{self.target} is not installed: pip install {PEERS[self.target].distribution}")
        raise InputError(f"no module {self.module!r} is in {self.folder.resolve()}, or installed")


@dataclass(frozen=True)
class Code:
    """The user's own source files, which travel with each task, and the versions of what they import."""

    root: Path
    files: dict[str, bytes]  # by their paths from `root`
    versions: dict[str, str]  # by distribution

    @property
    def fingerprint(self) -> str:
        files = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        described = json.dumps([files, self.versions, _adapters_digest()], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:16]


def is_importable(module: str, folder: Path) -> bool:
    return bool(PathFinder.find_spec(module, [str(folder)]) or find_spec(module))


def code_of(outside: Outside) -> Code:
    root = _root_of(outside)
    files: dict[str, bytes] = {}
    versions: dict[str, str] = {}
    pending, seen = [outside.module], {*sys.stdlib_module_names, "odt_cli"}
    while pending:
        if (module := pending.pop()) in seen:
            continue
        seen.add(module)
        own = {path.relative_to(root).as_posix(): path.read_bytes() for path in _files_of(module, root)}
        files |= own
        pending += [name for path in own if path.endswith(".py") for name in _imported_by(own[path])]
        if not own:
            versions |= {name: metadata.version(name) for name in _distributions().get(module, ())}
    return Code(root, files, versions)


def load(outside: Outside, code: Code) -> Any:
    """In the algorithm's own process. Where the files are not as they were read, their copies are used."""
    for name, wanted in code.versions.items():
        found = next((each.version for each in metadata.distributions(name=name)), "none")
        if found != wanted:
            raise InputError(f"the worker's version of {name} is {found}, and this command's is {wanted}")
    if outside.kind == "peer":
        return PEERS[outside.target].prepare
    root = code.root
    if not all(
        (root / name).is_file() and (root / name).read_bytes() == code.files[name] for name in code.files
    ):
        root = Path(os.environ.get("ODT_CACHE") or user_cache_path("odt")) / "algorithms" / code.fingerprint
        for name, content in code.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(root / name, content)
    sys.dont_write_bytecode = True  # cached bytecode would hide an edit made within the same second
    if str(root) not in sys.path[:1]:
        sys.path.insert(0, str(root))
    return pkgutil.resolve_name(outside.target)


def _root_of(outside: Outside) -> Path:
    """The grid's folder, or the checkout that holds the module: its version does not change with its source."""
    folder = outside.folder.resolve()
    if outside.module == "odt_cli" or _files_of(outside.module, folder):
        return folder
    spec = find_spec(outside.module)
    if spec is None or not spec.has_location or spec.origin is None:
        return folder
    origin = Path(spec.origin)
    is_installed = any(origin.is_relative_to(sysconfig.get_path(name)) for name in _INSTALLED)
    if outside.kind == "peer" or is_installed or {"site-packages", "dist-packages"} & set(origin.parts):
        return folder
    return origin.parents[1] if spec.submodule_search_locations else origin.parent


def _files_of(module: str, root: Path) -> list[Path]:
    """A module's file, or all those of a package. Compiled extensions count too."""
    suffixes = [suffix for suffix in all_suffixes() if suffix != ".pyc"]
    paths = [root / f"{module}{suffix}" for suffix in suffixes]
    paths += [path for suffix in suffixes for path in (root / module).rglob(f"*{suffix}")]
    return sorted({path for path in paths if path.is_file()})


def _imported_by(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # the run will report it
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.split(".")[0]


_distributions = cache(metadata.packages_distributions)


@cache
def _adapters_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
