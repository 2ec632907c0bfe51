"""A session as a script or a notebook that runs without Retort."""

import ast
import base64
import contextlib
import io
import json
import os
import re
import tarfile
from pathlib import Path

from .files import whole_file
from .include_path import read_source
from .journal import Entry
from .outcome import Outcome, RefusedError

PLAIN_OPENING = """import ROOT

ROOT.gROOT.SetBatch(True)
"""
OPENING = """# Exported by Retort. It needs only ROOT, and whatever its cells import.
# HELPERS is a tar.xz archive of Retort's own Python source (MIT licence), which makes C++ cells,
# redefinitions, plots and histograms behave as they did in the session.
import base64, io, sys, tarfile, tempfile
from pathlib import Path

HELPERS = "{archive}"
_helpers = tempfile.TemporaryDirectory()
Path(_helpers.name, "retort_root").mkdir()
with tarfile.open(fileobj=io.BytesIO(base64.b64decode(HELPERS))) as _archive:
    for _file in _archive:
        Path(_helpers.name, _file.name).write_bytes(_archive.extractfile(_file).read())
sys.path.insert(0, _helpers.name)

import ROOT
from retort_root.standalone import *
"""
NEEDS_HELPERS = re.compile(r"gInterpreter|ProcessLine|Macro|cppdef|Draw|TCanvas|matplotlib")
IMPORT = re.compile(r"^from \.(\w*) import (.*)", re.MULTILINE)
NOT_ARGUMENTS = ("action", "session", "timeout_seconds", "wait_seconds")
OWN = Path(__file__).parent


def literal(text: str) -> str:
    """As readable as Python allows."""
    if all(c.isprintable() or c in "\n\t" for c in text):
        for quotes in '"""', "'''":
            if quotes not in text:
                return f"r{quotes}\n{text}\n{quotes}"
    return repr(f"\n{text}\n")


def _archive() -> str:
    modules, waiting = {"__init__"}, ["standalone", "figure_backend"]
    while waiting:
        modules.add(module := waiting.pop())
        for named, names in IMPORT.findall((OWN / f"{module}.py").read_text()):
            waiting += {named} - modules if named else set(names.split(", ")) - modules
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for path in sorted([*(OWN / f"{name}.py" for name in modules), *OWN.glob("*.h")]):
            member = tarfile.TarInfo(f"retort_root/{path.name}")
            member.size = len(source := path.read_bytes())
            archive.addfile(member, io.BytesIO(source))
    return base64.b64encode(packed.getvalue()).decode()


def _printing_its_value(code: str) -> str:
    """The cell, with its last expression assigned to `_`, as in the session."""
    lines = io.StringIO(code).readlines()
    last = ast.parse(code).body[-1]
    split = len("".join(lines[: last.lineno - 1]).encode()) + last.col_offset  # which counts bytes
    return (code.encode()[:split] + b"_ = " + code.encode()[split:]).decode() + "\nprint(repr(_))"


def _call(entry: Entry) -> str:
    request, result = entry["request"], entry["result"]
    action, error_type = request["action"], result["error_type"]
    if action not in ("python", "cpp"):
        arguments = [f"    {k}={v!r},\n" for k, v in request.items() if k not in NOT_ARGUMENTS]
        return f"root_{action}(\n{''.join(arguments)})"
    code = re.sub(r"\r\n?", "\n", request["code"].removeprefix("\ufeff")).rstrip()
    if error_type and not (action == "python" and error_type == "RootError"):
        return f"{action}({literal(code)}, fails_with={error_type!r})"
    if action == "cpp":
        return f"cpp({literal(code)})"
    return code if result["value"] is None else _printing_its_value(code)


def _block(entry: Entry) -> str:
    lines = [f"# cell_{entry['cell']}"]
    for path, text in entry.get("sources", {}).items():
        if not os.path.isfile(path) or read_source(path) != text:
            lines.append(f"earlier_version({os.path.relpath(path)!r}, {literal(text)})")
    has_versions = len(lines) > 1
    lines.append(_call(entry))
    lines += ["present_versions()"] * has_versions
    lines += ["show_canvases()"] * bool(entry["result"].get("canvases"))
    return "\n".join(lines)


def _opening(blocks: list[str]) -> str:
    calls = re.compile(r"^(cpp|python|root_\w+|show_canvases)\(", re.MULTILINE)
    is_plain = not any(calls.search(block) or NEEDS_HELPERS.search(block) for block in blocks)
    return PLAIN_OPENING if is_plain else OPENING.format(archive=_archive())


def _script(entries: list[Entry]) -> str:
    blocks = list(map(_block, entries))
    lines = "\n\n".join([_opening(blocks), *blocks]).split("\n")
    # Python wants these first.
    lines.sort(key=lambda line: not line.startswith("from __future__ import"))
    return "\n".join(lines) + "\n"


def _outputs(entry: Entry) -> list[dict[str, object]]:
    result = entry["result"]
    texts = {name: result[name] for name in ("stdout", "stderr")}
    if entry["request"]["action"] == "histogram":
        texts["stdout"] += json.dumps(entry["data"]) + "\n"
    if result["value"] is not None:
        texts["stdout"] += result["value"] + "\n"
    outputs: list[dict[str, object]] = [
        {"output_type": "stream", "name": name, "text": text}
        for name, text in texts.items()
        if text
    ]
    if kind := result["error_type"]:
        lines = result["error"].splitlines()
        outputs.append({"output_type": "error", "ename": kind, "evalue": "", "traceback": lines})
    for canvas in result.get("canvases", ()):
        with contextlib.suppress(OSError):  # it is only kept for a month
            png = base64.b64encode(Path(canvas["path"]).read_bytes()).decode()
            data = {"image/png": png, "text/plain": canvas["name"]}
            outputs.append({"output_type": "display_data", "data": data, "metadata": {}})
    return outputs


def _notebook(entries: list[Entry]) -> str:
    blocks = list(map(_block, entries))
    hidden = {"jupyter": {"source_hidden": True}}
    opening = {"source": _opening(blocks).rstrip(), "metadata": hidden, "outputs": []}
    cells = [opening] + [
        {"source": block, "metadata": {}, "outputs": _outputs(entry)}
        for block, entry in zip(blocks, entries, strict=True)
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": kernel},
        "cells": [{"cell_type": "code", "execution_count": i + 1} | c for i, c in enumerate(cells)],
    }
    return json.dumps(notebook, indent=1) + "\n"


def write(entries: list[Entry], path: Path, outcome: Outcome) -> None:
    compose = {".py": _script, ".ipynb": _notebook}.get(path.suffix.lower())
    if not compose:
        raise RefusedError(f"cannot export to {path}", "end its name in .py or .ipynb")
    text = compose(entries)
    try:
        with whole_file(path, "export") as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        raise RefusedError(
            f"cannot write {path}: {error.strerror}", "choose another path"
        ) from None
    outcome.data = {"saved": str(path), "n_cells": len(entries)}
