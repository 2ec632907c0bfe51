"""Retort from Python: an ASE calculator, the subcommands of `mlmm`, and ROOT sessions.

The manual's page is python.md.
"""

from importlib.util import find_spec as _find_spec
from inspect import ismodule as _is_module
from typing import TYPE_CHECKING

from . import results as results
from .commands import *  # noqa: F403
from .envelope import MCP_SUBCMD_RESULT_SCHEMA_VERSION as MCP_SUBCMD_RESULT_SCHEMA_VERSION
from .envelope import MCP_SUBCMD_RESULT_STATUSES as MCP_SUBCMD_RESULT_STATUSES
from .envelope import SubcmdResultDict as SubcmdResultDict
from .errors import IncompleteError as IncompleteError
from .errors import RetortError as RetortError
from .errors import RetortWarning as RetortWarning
from .errors import RootError as RootError
from .root import RootSession as RootSession

if TYPE_CHECKING:
    from .calculator import Calculator as Calculator
else:
    # `from retort import *` gives no module, needs no ASE, and leaves Python's own all().
    __all__ = [
        name
        for name, value in list(globals().items())
        if name[0] != "_" and name not in ("all", "TYPE_CHECKING") and not _is_module(value)
    ]
    if _find_spec("ase"):
        __all__ += ["Calculator"]

    def __getattr__(name: str) -> object:
        """ASE takes most of a second to import, and nothing but the calculator needs it."""
        if name != "Calculator":
            raise AttributeError(f"module 'retort' has no attribute '{name}'")
        from .calculator import Calculator

        return Calculator
