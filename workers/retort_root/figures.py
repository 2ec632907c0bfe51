"""matplotlib's figures, for the gallery. Nothing here imports matplotlib before a cell does."""

import itertools
import sys
from pathlib import Path
from typing import Any

MOST_CLOSED = 20
FORMATS = (".png", ".svg", ".pdf")

shown: dict[str, Any] = {}  # and closed by `show`, in the present cell


class ChooseBackend:
    """An import hook. Unlike MPLBACKEND, it does not reach the programs that cells start."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "matplotlib.pyplot":
            settings = sys.modules["matplotlib"].rcParams
            if not isinstance(dict.__getitem__(settings, "backend"), str):  # none has been chosen
                settings["backend"] = f"module://{__package__}.figure_backend"


def open_figures() -> dict[str, Any]:
    """Each keeps its first name. pyplot gives a closed figure's number to the next."""
    registry = sys.modules.get("matplotlib._pylab_helpers")
    managers = registry.Gcf.get_all_fig_managers() if registry else []
    taken = {*shown, *(vars(m.canvas.figure).get("_retort_name") for m in managers)}
    found = {}
    for manager in managers:
        figure = manager.canvas.figure
        if "_retort_name" not in vars(figure):
            stem = figure.get_label() or f"figure_{manager.num}"
            names = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            figure._retort_name = next(name for name in names if name not in taken)
            taken.add(figure._retort_name)
        found[figure._retort_name] = figure
    return found


class Figures:
    def __init__(self) -> None:
        self.closed: dict[str, Any] = {}  # by `show`, in earlier cells; oldest first
        sys.meta_path.insert(0, ChooseBackend())

    def all(self) -> dict[str, Any]:
        found = shown | open_figures()
        return {name: f for name, f in self.closed.items() if name not in found} | found

    def end_cell(self) -> None:
        still_open = open_figures()
        closed = [item for item in self.all().items() if item[0] not in still_open]
        self.closed = dict(closed[-MOST_CLOSED:])
        shown.clear()


def is_figure(canvas: object) -> bool:
    return hasattr(type(canvas), "savefig")


def take_change(figure: Any) -> bool:
    """Has it changed since the last call? Its own flag is cleared by any `savefig`."""

    def note(*_: object) -> None:
        figure.stale_callback = None

    has_changed = figure.stale_callback is None
    figure.stale_callback = note
    return has_changed


def save(figure: Any, path: Path, longest_side: int | None = None) -> None:
    """`longest_side` is in pixels."""
    if longest_side:
        figure.savefig(path, dpi=min(figure.dpi, longest_side / max(figure.get_size_inches())))
    else:
        figure.savefig(path)
