"""The disk cache of compiled kernels and tuning results.

An entry is one file, named by its key: a checksum line, then a JSON object. An entry that is
missing, damaged or cannot be written is simply a miss.
"""

import contextlib
import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any


def key_of(*parts: object) -> str:
    """A key for whatever depends on `parts`, by their `repr`."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def read(kind: str, key: str) -> dict[str, Any] | None:
    try:
        checksum, _, body = _path(kind, key).read_bytes().partition(b"\n")
    except OSError:
        return None
    return json.loads(body) if checksum == _checksum(key, body) else None


def write(kind: str, key: str, entry: dict[str, Any]) -> None:
    body = json.dumps(entry).encode()
    path = _path(kind, key)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(_checksum(key, body) + b"\n" + body)
        draft.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()


def _path(kind: str, key: str) -> Path:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = os.environ.get("TILE_CACHE_DIR") or Path(user_cache, "tilec")
    return Path(root, kind, key)


def _checksum(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).hexdigest().encode()
