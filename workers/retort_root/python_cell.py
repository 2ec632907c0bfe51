"""Runs a Python cell as a notebook would."""

import ast
import io
import linecache
import tokenize
import traceback
from typing import Any

from .outcome import OWN_DIRECTORY, Outcome, sendable


def _ends_in_semicolon(code: str) -> bool:
    if ";" not in code:
        return False
    layout = (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.ENDMARKER)
    tokens = tokenize.generate_tokens(io.StringIO(code).readline)
    return [token.string for token in tokens if token.type not in layout][-1] == ";"


def _describe(error: BaseException) -> str:
    """The traceback, without the worker's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if not f.filename.startswith(OWN_DIRECTORY)]
    return "".join(report.format()).rstrip()


class PythonRunner:
    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables

    def run(self, code: str, name: str, outcome: Outcome) -> None:
        try:
            value = self._execute(code, f"<{name}>", outcome)
            if value is not None:
                self.variables["_"] = value
                outcome.value = sendable(repr(value))
        except SystemExit as error:
            outcome.fail("Exit", f"The cell called exit({error.code!r}).")
            outcome.must_undo = True
        except BaseException as error:
            outcome.fail(type(error).__name__, _describe(error))

    def _execute(self, code: str, filename: str, outcome: Outcome) -> object:
        outcome.left_nothing = True  # until it has compiled
        lines = io.StringIO(code, newline=None).readlines()
        linecache.cache[filename] = (len(code), None, lines, filename)
        tree: Any = compile(code, filename, "exec", ast.PyCF_ONLY_AST)
        shown = tree.body and isinstance(tree.body[-1], ast.Expr) and not _ends_in_semicolon(code)
        last = tree.body.pop() if shown else None
        body = compile(tree, filename, "exec")
        ending = compile(ast.Expression(last.value), filename, "eval") if last else None
        outcome.left_nothing = False
        exec(body, self.variables)
        return eval(ending, self.variables) if ending else None
