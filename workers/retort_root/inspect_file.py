"""root_inspect on a file."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from . import files, inspect_workspace, progress, summaries
from .bridge import Bridge
from .listing import PAGE_BYTES, Request, Row, matching, page, refuse_arguments, size_of, text_of
from .outcome import RefusedError
from .tables import Kind, Table, open_table

FOR_TABLES = ("names_only", "rows", "max_entries")
DEFAULT_ROWS, MOST_ROWS = 3, 20
MOST_COLLECTIONS = 80
MOST_COLUMNS = 60  # with statistics, on one page
MOST_ELEMENTS = 5  # shown of an array
LONGEST_VALUE = 30


def describe(bridge: Bridge, request: Request) -> Row:
    root = bridge.root
    with files.opened(root, request["path"]) as file:
        name = request.get("object", "").strip("/")
        key = files.find_key(file, name) if name else None
        heading = _heading(key) if key else {"bytes": file.GetSize()}
        if key and files.is_table(root, key):
            return heading | _columns(bridge, open_table(bridge, file, name), request)
        refuse_arguments(request, FOR_TABLES, "unless `object` is a TTree or an RNTuple")
        if not key:
            return heading | _keys(root, files.keys_of(file), request)
        if files.inherits(root, key, "TDirectory"):
            directory = file.GetDirectory(name.partition(";")[0])
            return heading | _keys(root, files.keys_of(directory, f"{name}/"), request)
        if files.inherits(root, key, "RooWorkspace"):
            return heading | inspect_workspace.describe(files.read(key), request)
        refuse_arguments(request, ("filter", "offset"), f"for a {key.GetClassName()}")
        if files.inherits(root, key, "TH1"):
            return heading | summaries.of_histogram(files.read(key))
        if files.inherits(root, key, "TGraph"):
            return heading | summaries.of_graph(files.read(key))
        return heading | {"bytes": key.GetObjlen()}


def _heading(key: Any) -> Row:
    title = text_of(key.GetTitle, 100)
    return {"class": text_of(key.GetClassName)} | ({"title": title} if title else {})


def _keys(root: Any, keys: dict[str, Any], request: Request) -> Row:
    def row(name: str) -> Row:
        key = keys[name]
        is_tree = files.inherits(root, key, "TTree")
        entries = {"entries": files.read(key).GetEntries()} if is_tree else {}
        return {"name": name} | _heading(key) | entries

    names, offset = matching(keys, request), request.get("offset", 0)
    return page("keys", map(row, names[offset:]), len(names), offset)


def _collections(names: list[str]) -> list[Row]:
    """NanoAOD's: Jet_pt and Jet_eta belong to Jet, of which an entry has nJet."""
    groups = Counter(name.partition("_")[0] for name in names if "_" in name[1:])
    counted = {group for group in groups if f"n{group}" in names}
    if not counted:
        return []
    return [
        {"name": group[:40], "n_columns": n} | ({"count": f"n{group}"} if group in counted else {})
        for group, n in groups.items()
        if n > 1 or group in counted
    ][:MOST_COLLECTIONS]


def _columns(bridge: Bridge, table: Table, request: Request) -> Row:
    names, offset = matching(table.names, request), request.get("offset", 0)
    summary: Row = {"entries": table.entries, "n_columns": len(table.names)}
    if not offset and "filter" not in request and (collections := _collections(table.names)):
        summary["collections"] = collections
    room = PAGE_BYTES - size_of(summary)
    if request.get("names_only"):
        refuse_arguments(request, ("rows", "max_entries"), "with names_only")
        rows: Iterator[Row] = (
            {"name": name, "type": table.type_of(name)} for name in names[offset:]
        )
        return summary | page("columns", rows, len(names), offset, room)
    n_rows = request.get("rows", DEFAULT_ROWS)
    if n_rows > MOST_ROWS:
        raise RefusedError(f"rows is {n_rows}", f"ask for at most {MOST_ROWS}, or use a cell")
    n_entries = min(request.get("max_entries") or table.entries, table.entries)

    def row(name: str) -> Row:
        found: Row = {"name": name, "type": table.type_of(name)}
        table.begin_pass()
        column = table.column(name) if table.entries else None
        if column and column.kind >= Kind.INTEGER:
            found |= _statistics(bridge, column, name, n_entries)
        if column and column.kind >= Kind.TEXT and n_rows:
            found["first"] = [_entry(column, i) for i in range(min(n_rows, table.entries))]
        return found

    summary["statistics_from_entries"] = n_entries
    shown = names[offset : offset + MOST_COLUMNS]
    return summary | page("columns", map(row, shown), len(names), offset, room)


def _statistics(bridge: Bridge, column: Any, name: str, n_entries: int) -> Row:
    found = bridge.root.RetortTables.Moments()
    for first, last in progress.chunks(n_entries, name):
        found.add(column, first, last)
    row: Row = {} if found.count == n_entries else {"count": found.count}
    if found.not_finite:
        row["not_finite"] = found.not_finite
    if found.count:
        numbers = {"min": found.min, "max": found.max, "mean": found.mean()}
        numbers |= {"std_dev": found.std_dev(), "sum": found.total()}
        row |= {key: summaries.rounded(value) for key, value in numbers.items()}
    return row


def _entry(column: Any, entry: int) -> object:
    n = column.load(entry)
    values = [_value(column, i) for i in range(min(n, MOST_ELEMENTS))]
    if n > MOST_ELEMENTS:
        values.append(f"... {n} in all")
    return values[0] if n == 1 and not column.is_array else values


def _value(column: Any, i: int) -> object:
    if column.kind == Kind.TEXT:
        return text_of(lambda: column.text(i), LONGEST_VALUE)
    real = column.values[i]
    if column.kind == Kind.REAL:
        return summaries.rounded(real, 7)
    # A signed integer cannot hold the unsigned.
    return column.integer(i) % 2**64 if real > 0 else column.integer(i)
