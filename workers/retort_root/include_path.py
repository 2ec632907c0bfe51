"""The headers on the interpreter's include path. Most belong to a library, and are left to cling,
so all that is kept of one is its text, which shows whether somebody has edited it."""

import os
import re
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

INCLUDE = re.compile(r'^[ \t]*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)', re.MULTILINE)
FLAG = re.compile(r'-I *(?:"([^"]*)"|(\S+))')
SYSTEM = ("/usr/include", "/usr/local/include", "/cvmfs", f"{sys.prefix}/include")


def read_source(path: str) -> str:
    return Path(path).read_text(encoding="utf-8-sig", errors="replace")


class IncludePath:
    def __init__(self, root: Any) -> None:
        self.root = root
        self.first_texts: dict[str, str] = {}

    @cached_property
    def _installed(self) -> tuple[str, ...]:
        own = self.root.TROOT.GetIncludeDir(), self.root.TROOT.GetEtcDir()
        return tuple(f"{os.path.realpath(str(directory))}/" for directory in (*SYSTEM, *own))

    def is_installed(self, path: str) -> bool:
        return os.path.realpath(path).startswith(self._installed)

    def find(self, name: str, *first: str) -> str | None:
        """None for a header of ROOT's or of the system's."""
        flags = f"{self.root.gInterpreter.GetIncludePath()} {self.root.gSystem.GetIncludePath()}"
        paths = (os.path.join(d, name) for d in [*first, *map("".join, FLAG.findall(flags))])
        path = next(filter(os.path.isfile, paths), None)
        return os.path.abspath(path) if path and not self.is_installed(path) else None

    def is_edited(self, path: str, read: Callable[[str], str]) -> bool:
        """It, or a header that it includes, since the first time that this was asked."""
        texts, waiting = {}, [path]
        while waiting:
            if (header := waiting.pop()) not in texts:
                texts[header] = read(header)
                names = map("".join, INCLUDE.findall(texts[header]))
                waiting += filter(
                    None, (self.find(name, os.path.dirname(header)) for name in names)
                )
        self.first_texts = texts | self.first_texts
        return not texts.items() <= self.first_texts.items()
