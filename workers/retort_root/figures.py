"""matplotlib's figures, for the gallery. Nothing here imports matplotlib before a cell does."""

import sys
from pathlib import Path
from typing import Any

MOST_CLOSED = 20
FORMATS = (".png", ".svg", ".pdf")

shown: dict[object, Any] = {}  # by `show`, in the present cell


class ChooseBackend:
    """An import hook. Unlike MPLBACKEND, it does not reach the programs that cells start."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "matplotlib.pyplot":
            settings = sys.modules["matplotlib"].rcParams
            if not isinstance(dict.__getitem__(settings, "backend"), str):  # none has been chosen
                settings["backend"] = f"module://{__package__}.figure_backend"


class Figures:
    def __init__(self) -> None:
        self.closed: dict[str, Any] = {}  # after `show`, as they would be in a script; oldest first
        sys.meta_path.insert(0, ChooseBackend())

    def all(self) -> dict[str, Any]:
        registry = sys.modules.get("matplotlib._pylab_helpers")
        if registry is None:
            return {}
        figures = {m.num: m.canvas.figure for m in registry.Gcf.get_all_fig_managers()} | shown
        found = {figure.get_label() or f"figure_{n}": figure for n, figure in figures.items()}
        return {name: f for name, f in self.closed.items() if name not in found} | found

    def end_cell(self) -> None:
        """So that the next plot does not fall on one that has been shown."""
        for name, figure in self.all().items():
            if self.closed.get(name) is not figure:  # a newer one has taken its name
                self.closed.pop(name, None)
            if figure in shown.values():
                self.closed[name] = figure
                sys.modules["matplotlib.pyplot"].close(figure)
        shown.clear()
        self.closed = dict(list(self.closed.items())[-MOST_CLOSED:])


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
