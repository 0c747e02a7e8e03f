"""A folder of records, one file a run. Files are only ever added, or replaced whole."""

import logging
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from filelock import FileLock

from odt_cli.experiments.machine import hardware
from odt_cli.experiments.record import Record, decoded, digest, encoded, key
from odt_cli.support.atomic import check_writable, write_atomically
from odt_cli.support.errors import InputError


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._damaged: set[Path] = set()

    @classmethod
    def under(cls, out: Path) -> Self:
        """This machine's records in the results folder `out`. Other people's lie beside them, untouched."""
        try:
            records = out / "records"
            records.mkdir(parents=True, exist_ok=True)
            folder = records / digest([_token(records), hardware()])[:8]
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write to {out}: {error.strerror}") from error
        check_writable(folder / "record.json")
        return cls(folder)

    @classmethod
    def named(cls, folder: Path) -> Self:
        """The records that a user means by `folder`: its own, or those of the only machine below it."""
        if (folder / "records").is_dir():
            folder = folder / "records"
        elif any(folder.glob("*.json")):
            return cls(folder)
        machines = sorted({path.parent for path in folder.glob("*/*.*.*.json")})
        if len(machines) > 1:
            raise InputError(
                f"{folder} holds the records of {len(machines)} machines; "
                f"name one of {', '.join(map(str, machines))}"
            )
        return cls(machines[0] if machines else folder)

    def find(self, identity: Record) -> Record | None:
        path = self._path(identity)
        record = self._read(path, "it will be run again") if path.exists() else None
        return record if record and key(record) == key(identity) else None

    def add(self, record: Record) -> Record:
        """Returns the record as it will be read back."""
        content = encoded(record)
        write_atomically(self._path(record), content)
        return decoded(content.encode())

    def __iter__(self) -> Iterator[Record]:
        return filter(
            None, (self._read(path, "it is left out") for path in sorted(self.folder.glob("*.json")))
        )

    def _path(self, identity: Record) -> Path:
        dataset = re.sub(r"[^\w-]", "_", identity["dataset"], flags=re.ASCII)[:40]
        return self.folder / f"{dataset}.{identity['options']['algo']}.{key(identity)}.json"

    def _read(self, path: Path, consequence: str) -> Record | None:
        try:
            return decoded(path.read_bytes())
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from error
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except ValueError:
            if path not in self._damaged:
                self._damaged.add(path)
                logging.getLogger("odt_cli").warning("%s is truncated or damaged; %s", path, consequence)
            return None


def _token(records: Path) -> str:
    """A random word that git does not carry, so that a clone never takes our timings for its own."""
    private = records / ".local"
    private.mkdir(exist_ok=True)
    token = private / "token"
    with FileLock(private / "lock"):
        if not token.exists():
            write_atomically(private / ".gitignore", "*\n")
            write_atomically(token, secrets.token_hex(16))
    return token.read_text(errors="replace")
