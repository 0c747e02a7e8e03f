"""From a file's bytes to text."""

import codecs
import re

from odt_cli.support.errors import InputError

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def as_utf8(content: bytes, encoding: str | None = None) -> bytes:
    """With line feeds for line ends, and no byte order mark."""
    if encoding:
        try:
            content = content.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"it cannot be read with --encoding {encoding}: {error}") from error
    elif not _is_utf8(content):
        from charset_normalizer import from_bytes

        guess = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
        if guess is None:
            raise InputError(
                "it is not text in UTF-8, UTF-16 or Windows-1252; if it is text, give --encoding"
            )
        content = str(guess).encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", content[:4096])) > max(2, len(content[:4096]) // 20):
        raise InputError("it is not text, nor an Excel or Parquet file")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def end_of_lines(content: bytes, count: int, start: int = 0) -> int:
    """Where the `count` lines from `start` on end."""
    for _ in range(count):
        start = content.find(b"\n", start) + 1 or len(content)
    return start


def _is_utf8(content: bytes) -> bool:
    """Never left to a guess, which takes some short UTF-8 files for Windows-1252."""
    return b"\0" not in content[:4] and (
        content.isascii() or content.decode(errors="replace").encode() == content
    )
