"""root_inspect on a RooWorkspace."""

from typing import Any

from .listing import Request, Row, matching, page, text_of
from .summaries import rounded

MOST_NAMES = 20  # in one row


def _names(things: Any) -> list[str]:
    names = [text_of(thing.GetName, 60) for thing in things]
    return names[:MOST_NAMES] + [f"... {len(names)} in all"] * (len(names) > MOST_NAMES)


def _details(kind: str, thing: Any) -> Row:
    if kind == "variable":
        row = {"value": rounded(thing.getVal()), "constant": bool(thing.isConstant())}
        row |= {"error": rounded(thing.getError(), 6)} if thing.hasError() else {}
        row |= {"min": rounded(thing.getMin())} if thing.hasMin() else {}
        return row | ({"max": rounded(thing.getMax())} if thing.hasMax() else {})
    if kind == "data":
        weights = rounded(thing.sumEntries())
        return {"entries": thing.numEntries(), "sum_of_weights": weights, "of": _names(thing.get())}
    if kind == "category":
        return {"states": [str(state.first)[:60] for state in thing][:MOST_NAMES]}
    if kind == "snapshot":
        return {"of": _names(thing)}
    if kind == "object" and thing.InheritsFrom("RooStats::ModelConfig"):
        sets = {
            "of_interest": thing.GetParametersOfInterest(),
            "observables": thing.GetObservables(),
        }
        pdf = {"pdf": text_of(thing.GetPdf().GetName)} if thing.GetPdf() else {}
        return pdf | {name: _names(members) for name, members in sets.items() if members}
    return {"uses": _names(thing.servers())} if kind in ("pdf", "function") else {}


def describe(workspace: Any, request: Request) -> Row:
    kinds = {
        "pdf": workspace.allPdfs(),
        "data": workspace.allData(),
        "variable": workspace.allVars(),
        "function": workspace.allFunctions(),
        "category": workspace.allCats(),
        "object": workspace.allGenericObjects(),
        "snapshot": workspace.getSnapshots() if hasattr(workspace, "getSnapshots") else [],
    }
    members = [(text_of(t.GetName), kind, t) for kind, things in kinds.items() for t in things]
    wanted, offset = set(matching([m[0] for m in members], request)), request.get("offset", 0)
    members = [member for member in members if member[0] in wanted]
    rows = (
        {"name": name, "kind": kind, "class": text_of(thing.ClassName)} | _details(kind, thing)
        for name, kind, thing in members[offset:]
    )
    return page("members", rows, len(members), offset)
