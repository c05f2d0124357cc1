"""The files that a path, a pattern or a list of paths names."""

from __future__ import annotations

import errno
import glob
import os
import re
from typing import Any

from dl4j_dataset._io.places import exists
from dl4j_dataset._io.remote import WEB, address_of, blaming, is_url, locate, redacted, scheme_of
from dl4j_dataset._store.listing import is_clutter, natural_path_key


def path_of(source: Any) -> str | None:
    return address_of(source) if isinstance(source, (str, os.PathLike)) else None


def paths_of(source: Any) -> list[str]:
    """A folder stays one path. Data in memory has none."""
    if isinstance(source, (list, tuple)):
        return list(map(address_of, source)) if source and all(map(path_of, source)) else []
    path = path_of(source)
    return [] if path is None else _matches(path) if _is_pattern(path) else [path]


def _is_pattern(path: str) -> bool:
    if is_url(path):  # on the web a ? starts the query, and nothing can be listed
        return "*" in path and scheme_of(path) not in WEB and "::" not in path and not exists(path)
    return any(sign in path for sign in "*?[") and not os.path.lexists(path)


def _matches(pattern: str) -> list[str]:
    if is_url(pattern):
        system, inner = locate(pattern)
        with blaming(pattern):
            found = system.glob(inner, detail=True)
        paths = [system.unstrip_protocol(path) for path, details in found.items() if details["type"] != "directory"]
    else:
        paths = list(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
    fixed = re.split(r"[*?\[]", pattern)[0].replace(os.sep, "/").count("/")
    names = {path: path.replace(os.sep, "/") for path in paths}
    paths = [path for path in paths if not any(map(is_clutter, filter(None, names[path].split("/")[fixed:])))]
    if not paths:
        raise FileNotFoundError(
            errno.ENOENT, "there is no such file, and none that fits it as a pattern", redacted(pattern)
        )
    return sorted(paths, key=lambda path: natural_path_key(names[path]))
