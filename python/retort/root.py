"""A live ROOT session of Retort's server, from a Python that need not have ROOT."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from typing import Any, TypedDict, cast

from . import _words
from ._call import Progress
from ._library import PREFIX
from .errors import RootError

REVISION = "2025-11-25"


class Message(TypedDict):
    level: str
    location: str
    text: str


class Canvas(TypedDict, total=False):
    name: str
    path: str
    url: str


class CellResult(TypedDict, total=False):
    """What root_python and root_cpp answer. The manual's root.md explains the fields."""

    ok: bool
    value: str | None
    stdout: str
    stderr: str
    messages: list[Message]
    canvases: list[Canvas]
    output_file: str


class RootSession:
    """Starts `retort serve` with the ROOT bench, and runs cells in its session.

    `server_options` are more words for that command, such as ["--root-python", path]. A cell that
    fails raises RootError. Ctrl-C stops a cell and undoes it, and the session goes on.
    """

    def __init__(self, workdir: _words.Path = ".", *, server_options: Sequence[str] = ()) -> None:
        self._lock = threading.Lock()
        self._n_requests = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        serve = [str(PREFIX / "bin" / "retort"), "serve", "--tools", "root"]
        self._server = subprocess.Popen(
            [*serve, "--workdir", os.fspath(workdir), *server_options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={key: value for key, value in os.environ.items() if key != "RETORT_WAIT"},
            start_new_session=True,  # out of the reach of the terminal's Ctrl-C
        )
        client = {"name": "retort.RootSession", "version": "1"}
        self._ask("initialize", None, protocolVersion=REVISION, capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def python(
        self, code: str, *, timeout_seconds: float | None = None, progress: Progress | None = None
    ) -> CellResult:
        """Runs Python, in which `ROOT` is imported. A last expression comes back as `value`."""
        reply = self.call("root_python", progress, code=code, timeout_seconds=timeout_seconds)
        return cast(CellResult, reply)

    def cpp(
        self, code: str, *, timeout_seconds: float | None = None, progress: Progress | None = None
    ) -> CellResult:
        """Runs C++. A last expression without a semicolon comes back as `value`."""
        reply = self.call("root_cpp", progress, code=code, timeout_seconds=timeout_seconds)
        return cast(CellResult, reply)

    def call(
        self, tool: str, progress: Progress | None = None, **arguments: object
    ) -> dict[str, Any]:
        """Calls any ROOT tool, such as root_histogram."""
        given = {key: value for key, value in arguments.items() if value is not None}
        result = self._ask("tools/call", progress, name=tool, arguments=given)
        text: str = result["content"][0]["text"]
        reply: dict[str, Any] = json.loads(text) if text.startswith("{") else {"error": text}
        if result.get("isError"):
            raise RootError(reply.get("error", text), reply)
        return reply

    def close(self) -> None:
        """Ends the server. The session's journal stays, so `root_session` can restore it."""
        if self._server.returncode is None:
            self._server.communicate()
        self._log.close()

    def __enter__(self) -> "RootSession":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, **message: object) -> None:
        if self._server.poll() is not None or not self._server.stdin:
            raise RootError("the server has ended")
        line = json.dumps({"jsonrpc": "2.0", **message}, default=os.fspath)
        self._server.stdin.write(f"{line}\n".encode())
        self._server.stdin.flush()

    def _ask(self, method: str, progress: Progress | None, **params: object) -> Any:
        with self._lock:
            self._n_requests += 1
            number = self._n_requests
            self._send(
                id=number, method=method, params=params | {"_meta": {"progressToken": number}}
            )
            try:
                answer = self._await(number, progress)
            except BaseException:
                if self._server.returncode is None:
                    self._send(method="notifications/cancelled", params={"requestId": number})
                raise
        if "error" in answer:
            raise RootError(answer["error"]["message"])
        return answer["result"]

    def _await(self, number: int, progress: Progress | None) -> Any:
        for message in map(json.loads, self._server.stdout or ()):
            note = message.get("params", {})
            if message.get("id") == number:
                return message
            if progress and note.get("progressToken") == number:
                progress(note["message"])
        status = self._server.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        raise RootError(f"the server has ended with the status {status}: {last_words}")
