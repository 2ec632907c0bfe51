"""Opens a user's file for the tools, without the session noticing."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .listing import choose_from, text_of
from .outcome import RefusedError


@contextmanager
def plain_name(path: str) -> Iterator[str]:
    """Another name for what exists and has one that ROOT would take for a URL, a pattern or a
    variable."""
    if re.fullmatch(r"[\w ./-]*", path) or not os.access(path, os.F_OK):
        yield path
        return
    handle = os.open(path, os.O_PATH)
    try:
        yield f"/proc/self/fd/{handle}"
    finally:
        os.close(handle)


@contextmanager
def whole_file(path: Path, name: str) -> Iterator[Path]:
    """A file called `name` to write, which then takes the place of `path`. A link is followed, a
    file that is replaced hands on its mode, and a FIFO or a device is written to."""
    is_special = path.exists() and not path.is_file()
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    parent = None if is_special else target.parent
    with (
        tempfile.TemporaryDirectory(dir=parent, prefix=".retort-") as scratch,
        plain_name(scratch) as folder,
    ):
        draft = Path(folder, name)
        yield draft
        if is_special:
            path.write_bytes(draft.read_bytes())
            return
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def opened(root: Any, path: str) -> Iterator[Any]:
    with root.TDirectory.TContext(), plain_name(os.path.expanduser(path)) as name:
        try:
            file = root.TFile.Open(name, "READ_WITHOUT_GLOBALREGISTRATION")
        except OSError:
            raise RefusedError(
                f"cannot open {path} as a ROOT file; see messages",
                f"check the path; a relative one starts from {os.getcwd()}",
            ) from None
        try:
            yield file
        finally:
            file.Close()


def keys_of(directory: Any, prefix: str = "") -> dict[str, Any]:
    """The latest cycle of each key, by its path, through all directories."""
    latest: dict[str, Any] = {}
    for key in directory.GetListOfKeys():
        name = text_of(key.GetName)
        if name not in latest or key.GetCycle() > latest[name].GetCycle():
            latest[name] = key
    keys = {}
    for name, key in latest.items():
        keys[prefix + name] = key
        if key.GetClassName() in ("TDirectory", "TDirectoryFile") and (
            inner := directory.GetDirectory(name)
        ):
            keys |= keys_of(inner, f"{prefix}{name}/")
    return keys


def find_key(file: Any, name: str) -> Any:
    """`name` may have directories before it and a ;cycle after it."""
    folder, _, last = name.strip("/").rpartition("/")
    last, _, cycle = last.partition(";")
    directory = file.GetDirectory(folder) if folder else file
    is_valid = directory and (not cycle or cycle.isdecimal())
    key = directory.GetKey(last, *([int(cycle)] if cycle else [])) if is_valid else None
    if not key or (cycle and key.GetCycle() != int(cycle)):
        keys = keys_of(file)
        remedy = choose_from(name, keys) if keys else "choose another file: this one is empty"
        raise RefusedError(f"the file has no key {name!r}", remedy)
    return key


def inherits(root: Any, key: Any, base: str) -> bool:
    klass = root.TClass.GetClass(key.GetClassName(), True, True)
    return bool(klass and klass.InheritsFrom(base))


def is_rntuple(key: Any) -> bool:
    return bool(key.GetClassName().endswith("::RNTuple"))


def is_table(root: Any, key: Any) -> bool:
    return is_rntuple(key) or inherits(root, key, "TTree")


def read(key: Any) -> Any:
    """Freed with its file, if it is of a kind that files own, or else by Python."""
    thing = key.ReadObj()
    if not thing:
        raise RefusedError(
            f"cannot read {text_of(key.GetName)!r}, a {key.GetClassName()}",
            "load its class's library in a cell first, or see messages",
        )
    thing.__python_owns__ = not (hasattr(thing, "GetDirectory") and thing.GetDirectory())
    return thing
