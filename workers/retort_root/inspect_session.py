"""root_inspect on the session. Looking must not run an event loop or any code of the user's."""

import reprlib
import sys
from types import ModuleType
from typing import Any

from .cpp_cell import CppRunner
from .cpp_subject import Role
from .gallery import Gallery
from .inspect_file import FOR_TABLES
from .listing import PAGE_BYTES, Request, Row, matching, page, refuse_arguments, size_of, text_of
from .outcome import Outcome
from .python_cell import PythonRunner

SIMPLE = (bool, int, float, complex, str, bytes, type(None))
CONTAINERS = (list, tuple, dict, set, frozenset)
FILES_BYTES = 1500
CANVAS_BYTES = 350  # with its URL


def _python_row(value: Any) -> Row:
    """Of a C++ object only the type, for it may have been deleted, with its file for instance."""
    kind = type(value)
    name = getattr(kind, "__cpp_name__", None)  # of a C++ function's type, it is a descriptor
    name = name if isinstance(name, str) else kind.__name__
    row: Row = {"language": "python", "type": name[:100]}
    if kind in SIMPLE and not (kind is int and value.bit_length() > 1000):
        row["value"] = reprlib.repr(value)
    elif kind in CONTAINERS:
        row["length"] = len(value)
    elif kind is getattr(sys.modules.get("numpy"), "ndarray", None):
        row |= {"shape": list(value.shape), "dtype": str(value.dtype)}
    return row


def _cpp_row(cpp: CppRunner, name: str) -> Row:
    definition = cpp.definitions.by_name[name]
    text = definition.texts[-1 if definition.role is Role.FUNCTION else 0]
    text = text[:300].partition(";" if definition.role is Role.VARIABLE else "{")[0]
    text = " ".join(text.split())
    return {"language": "cpp", "declared": text if len(text) < 100 else f"{text[:100]} ..."}


def describe(
    python: PythonRunner, cpp: CppRunner, gallery: Gallery, request: Request, outcome: Outcome
) -> None:
    refuse_arguments(request, ("object", *FOR_TABLES), "without a path")
    root = cpp.cling.bridge.root
    own = {
        name: value
        for name, value in python.variables.items()
        if isinstance(name, str) and name[:1] != "_" and not issubclass(type(value), ModuleType)
    }
    files = [
        {"name": text_of(file.GetName), "writable": file.IsWritable()}
        for file in root.gROOT.GetListOfFiles()
    ]
    exhibits = {name: exhibit for name, exhibit in gallery.exhibits.items() if exhibit.png}
    outcome.canvases = [exhibits[name].entry(name) for name in matching(exhibits, request)]
    outcome.data = {"files": page("files", files, len(files), 0, FILES_BYTES)["files"]}
    outcome.data["n_files"] = len(files)
    names = [(name, True) for name in matching(own, request)]
    names += [(name, False) for name in matching(cpp.definitions.by_name, request)]
    offset = request.get("offset", 0)
    rows = (
        {"name": name[:100]} | (_python_row(own[name]) if is_python else _cpp_row(cpp, name))
        for name, is_python in names[offset:]
    )
    room = PAGE_BYTES - size_of(outcome.data) - CANVAS_BYTES * min(len(outcome.canvases), 12)
    outcome.data |= page("variables", rows, len(names), offset, room)
