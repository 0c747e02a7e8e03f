"""The CP4IM files: what they are, where they are kept, and how they get there."""

import hashlib
import logging
import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from odt_cli.support.errors import InputError
from odt_cli.support.resources import DATA

_PATIENCE = 15  # seconds of silence after which a download is given up
_WAYS_OUT = "run `odt data fetch --from DIR` on a local copy, or set ODT_DATA to its folder"


class DataUnavailable(InputError):
    """A known dataset is not on this machine and cannot be downloaded."""


@dataclass(frozen=True)
class Entry:
    name: str
    rows: int
    features: int
    classes: int
    sha256: str

    @property
    def path(self) -> Path:
        return folder() / f"{self.name}.txt"

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def state(self) -> str:
        if not self.path.exists():
            return "missing"
        return "present" if self.matches(self.path.read_bytes()) else "damaged"


@cache
def _registry() -> dict[str, Any]:
    return tomllib.loads((DATA / "cp4im.toml").read_text(encoding="utf-8"))


def entries() -> dict[str, Entry]:
    return {name: Entry(name, **facts) for name, facts in _registry()["datasets"].items()}


def credit() -> str:
    return _registry()["credit"]


def folder() -> Path:
    if chosen := os.environ.get("ODT_DATA"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("odt") / "cp4im"


def fetch(entry: Entry, mirror: Path | None = None) -> bool:
    """Make sure that the file is in place and intact. Returns whether it had to be brought."""
    state = entry.state()
    if state == "present":
        return False
    # The cache is ours to repair; a file in the user's own folder may be their work.
    if state == "damaged" and os.environ.get("ODT_DATA"):
        raise InputError(
            f"{entry.path}: wrong checksum, so this is not the paper's {entry.name}; "
            "delete it to have it fetched again, or give its path to use it as it is"
        )
    if mirror:
        _copy(entry, mirror / entry.path.name)
    else:
        _download(entry)
    return True


def _copy(entry: Entry, source: Path) -> None:
    from odt_cli.support.atomic import write_atomically

    if not source.is_file():
        raise DataUnavailable(f"{source}: no such file")
    content = source.read_bytes()
    if not entry.matches(content):
        raise InputError(f"{source}: wrong checksum, so this is not the paper's {entry.name}")
    entry.path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(entry.path, content)


def _download(entry: Entry) -> None:
    import pooch

    url = f"{(os.environ.get('ODT_DATA_URL') or _registry()['source']).rstrip('/')}/{entry.path.name}"
    pooch.get_logger().setLevel(logging.ERROR)
    try:
        # pooch moves the file into place only once its checksum is right.
        pooch.retrieve(
            url,
            known_hash=f"sha256:{entry.sha256}",
            fname=entry.path.name,
            path=entry.path.parent,
            downloader=pooch.HTTPDownloader(timeout=_PATIENCE, chunk_size=1 << 16),
        )
    except (OSError, ValueError) as error:
        raise DataUnavailable(
            f"{entry.name} is not in {entry.path.parent} and could not be downloaded from {url} "
            f"({_cause(error)}); {_WAYS_OUT}"
        ) from error
    entry.path.chmod(0o644)  # pooch leaves it private, and ODT_DATA may be a folder that others share
    logging.getLogger("odt_cli").warning(f"Downloaded {entry.name} to {entry.path}")


def _cause(error: Exception) -> str:
    from requests import exceptions

    match error:
        case exceptions.HTTPError() if error.response is not None:
            return f"HTTP status {error.response.status_code}"
        case exceptions.ChunkedEncodingError():
            return "the download was cut short"
        case exceptions.Timeout():
            return "no answer"
        case exceptions.SSLError():
            return "the secure connection failed"
        case exceptions.ConnectionError():
            return "no connection"
        case exceptions.RequestException():
            return str(error)
        case OSError():
            return f"the folder cannot be written: {error.strerror or 'Permission denied'}"
    return "wrong checksum"
