"""Pictures of the session's canvases, and the files from which the server shows them in a browser.

In the session's directory, <number>.json is a canvas as JSROOT reads it, with its style,
<number>.png is its picture, and index.json lists them. A result's PNG file has a name of its own,
and so keeps its picture.
"""

import contextlib
import errno
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from . import figures
from .bridge import Bridge
from .drawn import Drawn
from .files import whole_file
from .listing import text_of
from .outcome import Message, Outcome, RefusedError, sendable

LONGEST_SIDE = 1600  # pixels; some clients refuse an image over 2000
# How each format ends. ROOT does not notice when a full disk cuts its files short.
TRAILERS = {".png": b"IEND\xae\x42\x60\x82", ".svg": b"</svg>", ".pdf": b"%%EOF", ".root": b""}
CUT_SHORT = "ROOT left the file unfinished, as it does when the disk is full"


@dataclass
class Exhibit:
    number: int
    title: str = ""
    fingerprint: int | None = None
    png: str = ""
    version: str = ""  # of its JSON file
    is_figure: bool = False  # matplotlib's, which has only the picture

    def entry(self, name: str) -> dict[str, object]:
        """In a result. The server turns the number into a URL."""
        return {"name": name, "path": sendable(self.png), "number": self.number}


class Gallery:
    def __init__(self, bridge: Bridge, note_place: Callable[[str], None], directory: Path) -> None:
        self.bridge = bridge
        self.note_place = note_place
        self.directory = directory
        self.exhibits: dict[str, Exhibit] = {}
        self.numbers: dict[str, int] = {}  # a name keeps its number, and so its URL
        self.drawn = Drawn(bridge.root, lambda: self._native)
        self.figures = figures.Figures()
        self.last_new = ""

    @cached_property
    def _native(self) -> Any:
        return self.bridge.declare("gallery.h").RetortGallery

    def canvases(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for canvas in self.bridge.root.gROOT.GetListOfCanvases():
            name = text_of(canvas.GetName)
            while name in found:
                name += "'"
            found[name] = canvas
        return self.figures.all() | found

    def newest(self) -> str | None:
        canvases = self.canvases()
        is_figure = figures.is_figure(canvases.get(self.last_new))
        return self.last_new if is_figure else next(reversed(canvases), None)

    def show_changes(self, outcome: Outcome) -> None:
        if not (
            self.exhibits or self.drawn.objects or self.bridge.has_canvases() or self.figures.all()
        ):
            return
        canvases = self.canvases()
        closed = self.exhibits.keys() - canvases.keys()
        changed = [name for name, canvas in canvases.items() if self._render(name, canvas, outcome)]
        if closed or changed:
            try:
                self._publish(changed, closed)
            except OSError as error:
                outcome.warn(f"the web page of the canvases could not be updated: {error}")
        self.drawn.prune()
        self.figures.end_cell()
        self.note_place("")

    def show_again(self, name: str) -> None:
        if name in self.exhibits:
            self.exhibits[name].fingerprint = None

    def show_all_again(self) -> None:
        for name in self.exhibits:
            self.show_again(name)

    def _fingerprint(self, canvas: Any) -> int:
        if not figures.is_figure(canvas):
            return int(self._native.fingerprint(canvas))
        state = vars(canvas)
        state["_retort_changes"] = state.get("_retort_changes", 0) + figures.take_change(canvas)
        return int(state["_retort_changes"])

    def save(self, name: str, path: Path) -> None:
        canvas, exhibit = self.canvases()[name], self.exhibits.get(name)
        formats = figures.FORMATS if figures.is_figure(canvas) else TRAILERS
        if path.suffix.lower() not in formats:
            raise RefusedError(f"cannot save {path}", f"end its name in {' or '.join(formats)}")
        if not path.parent.is_dir():
            raise RefusedError(f"cannot save {path}", f"create the directory {path.parent} first")
        was_shown = exhibit and exhibit.fingerprint == self._fingerprint(canvas)
        try:
            self._print(canvas, path)
        except OSError as error:
            raise RefusedError(
                f"cannot save {path}: {error.strerror}", "free some space, or choose another path"
            ) from None
        if exhibit and was_shown:  # saving leaves marks on it that nobody can see
            exhibit.fingerprint = self._fingerprint(canvas)

    def _print(self, canvas: Any, path: Path, longest_side: int | None = None) -> None:
        with whole_file(path, f"canvas{path.suffix.lower()}") as draft:
            if figures.is_figure(canvas):
                figures.save(canvas, draft, longest_side)
            else:
                self._native.print(canvas, str(draft))
            if not self._is_whole(draft):
                raise OSError(errno.EIO, CUT_SHORT)

    def _is_whole(self, draft: Path) -> bool:
        if draft.suffix != ".root":
            return draft.read_bytes().rstrip().endswith(TRAILERS[draft.suffix])
        return bool(self._native.is_whole_root_file(str(draft)))

    def resume(self) -> None:
        """A worker that has since died may have published more."""
        index = self.directory / "index.json"
        if index.exists() and index.read_text() != self._index():
            for exhibit in self.exhibits.values():
                exhibit.fingerprint = None
            with contextlib.suppress(OSError):  # the next cell draws them all, and says so
                self._publish([], set())

    def _render(self, name: str, canvas: Any, outcome: Outcome) -> bool:
        """True if it has changed, and was drawn."""
        self.note_place(f"the painting of canvas '{name}'")
        number = self.numbers.setdefault(name, len(self.numbers) + 1)
        exhibit = self.exhibits.setdefault(name, Exhibit(number))
        exhibit.is_figure = figures.is_figure(canvas)
        if (
            "_retort_changes" not in vars(canvas)
            if exhibit.is_figure
            else self._native.is_new(canvas)
        ):
            exhibit.fingerprint = None
            self.last_new = name
        try:
            if self._fingerprint(canvas) == exhibit.fingerprint:
                return False
            if self._draw(exhibit, canvas):
                outcome.canvases.append(exhibit.entry(name))
        except Exception as error:  # such as from a function in Python that is drawn on it
            outcome.warn(f"canvas '{name}' could not be drawn: {type(error).__name__}: {error}")
            return False
        finally:
            # In plain batch mode nothing would have been painted, and the cell would have passed.
            told = self.bridge.take_messages()
            outcome.messages += [Message("Warning", m.location, m.text) for m in told]
        return True

    def _draw(self, exhibit: Exhibit, canvas: Any) -> bool:
        """False if it looks as it did when it was last sent."""
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        version = os.urandom(4).hex()
        png, last = self.directory / f"{exhibit.number}-{version}.png", Path(exhibit.png)
        self._print(canvas, png, LONGEST_SIDE)
        if not exhibit.is_figure:
            self._describe(exhibit, canvas, png)
        was_sent = exhibit.fingerprint is not None and last.is_file()
        looks_new = not was_sent or png.read_bytes() != last.read_bytes()
        if looks_new:
            exhibit.png = str(png)
        else:
            png.unlink()
        exhibit.version = version
        exhibit.title = "" if exhibit.is_figure else text_of(canvas.GetTitle)
        exhibit.fingerprint = self._fingerprint(canvas)  # painting adds frames and boxes
        return looks_new

    def _describe(self, exhibit: Exhibit, canvas: Any, png: Path) -> None:
        if (side := max(canvas.GetWw(), canvas.GetWh())) > LONGEST_SIDE:
            self._native.shrink(str(png), LONGEST_SIDE / side)
        if not self._native.write_json(canvas, str(self._draft(exhibit))):
            png.unlink()
            self._draft(exhibit).unlink(missing_ok=True)
            raise OSError(f"cannot write {self._draft(exhibit)}: is the disk full?")

    def _draft(self, exhibit: Exhibit) -> Path:
        return self.directory / f"{exhibit.number}.draft"

    def _index(self) -> str:
        canvases = [
            {"name": name, "title": e.title, "number": e.number, "version": e.version}
            | {"is_picture": e.is_figure}
            for name, e in self.exhibits.items()
            if e.png
        ]
        return json.dumps({"format": 1, "canvases": canvases})

    def _publish(self, changed: list[str], closed: set[str]) -> None:
        """Only once all are painted, for a crash in one of them undoes the whole cell."""
        for name in changed:
            draft = self._draft(self.exhibits[name])
            if not self.exhibits[name].is_figure:
                draft.replace(draft.with_suffix(".json"))
            draft.unlink(missing_ok=True)
            draft.symlink_to(self.exhibits[name].png)
            draft.replace(draft.with_suffix(".png"))
        for name in closed:
            draft = self._draft(self.exhibits.pop(name))
            for suffix in ".json", ".png":
                draft.with_suffix(suffix).unlink(missing_ok=True)
        if not self.directory.is_dir():
            return
        if not (link := self.directory / "jsroot.js").is_symlink():
            link.symlink_to(Path(str(self.bridge.root.TROOT.GetDataDir()), "js/build/jsroot.js"))
        index = self.directory / "index.draft"
        index.write_text(self._index())
        index.replace(index.with_suffix(".json"))
