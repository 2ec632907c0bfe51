"""Paths, and the two ways in: the command line and a raw MCP connection."""

import contextlib
import json
import os
import queue
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / os.environ.get("RETORT_BUILD", "build")
SANITIZED = BUILD.name == "sanitized"
BIN = BUILD / "bin"
SHARED = PROJECT.parent / "shared"
DATA = SHARED / "data"
MODERN = "2026-07-28"
REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN]
BOHR = 0.529177210903  # Å
KCAL = 627.5094740631  # per hartree
PATIENCE = 120  # seconds; only so that a hang fails

needs_shared = pytest.mark.usefixtures("with_shared")


def need(present, what):
    """Skips without something that can be installed; CI must have installed it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def mlmm(*words, code=0, env=None):
    command = [BIN / "mlmm", *map(str, words)]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | (env or {}),
        check=False,
    )
    assert done.returncode in (code if isinstance(code, tuple) else [code]), (
        done.stdout + done.stderr
    )
    return done


def summary_of(command, *words, code=0, out="out"):
    mlmm(command, "-o", out, "--out-json", *words, code=code)
    return json.loads(Path(out, "summary.json").read_text())


def assert_digest_of(shown, stored):
    """A reply's summary is the stored one, with fewer digits."""
    if isinstance(stored, dict | list):
        assert len(shown) == len(stored)
        for key in stored if isinstance(stored, dict) else range(len(stored)):
            assert_digest_of(shown[key], stored[key])
    else:
        assert shown == (pytest.approx(stored, abs=0.051) if isinstance(stored, float) else stored)


def refusal(*words, code=1):
    """The error line of a run that must fail, with its remedy."""
    line = mlmm(*words, code=code).stderr.splitlines()[-1]
    assert line.startswith("Error: ") and "; recover: " in line
    return line


def atom_lines(path):
    return [s for s in Path(path).read_text().splitlines() if s.startswith(("ATOM", "HETATM"))]


def write_lines(path, lines):
    Path(path).write_text("\n".join(lines) + "\n")
    return path


def pdb_positions(path):
    return np.array([[float(s[i : i + 8]) for i in (30, 38, 46)] for s in atom_lines(path)])


def b_factors(path):
    return np.array([float(s[60:66]) for s in atom_lines(path)])


def xyz_positions(path):
    return np.loadtxt(path, skiprows=2, usecols=(1, 2, 3), ndmin=2)


def write_xyz(path, symbols, positions):
    rows = [
        f"{s} {x:.10f} {y:.10f} {z:.10f}" for s, (x, y, z) in zip(symbols, positions, strict=True)
    ]
    return write_lines(path, [str(len(rows)), "", *rows])


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def processes_of(run_id):
    """The living processes of a run: they have its id in their command or their environment."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            text = (folder / "cmdline").read_bytes() + (folder / "environ").read_bytes()
            if run_id.encode() in text and is_alive(folder.name):
                found.append(int(folder.name))
    return found


def end_runs(directory):
    """Detached runs would outlive a test that fails."""
    folders = list(Path(directory).glob("*/runs/*"))
    for folder in folders:
        (folder / "cancel").touch()
    eventually(lambda: not any(processes_of(f.name) for f in folders))
    for folder in folders:  # which is where a sanitizer would report
        assert (folder / "supervisor.log").read_text() == ""


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Server:
    """A server started with an all but empty environment, and spoken to line by line."""

    def __init__(self, directory, revision="2025-11-25", command=None, env=None, stderr=None):
        self.state = Path(directory, "state")
        self.log = Path(directory, "server.log")
        self.revision = revision
        self.notifications = []
        self.replies = {}
        self.last_id = 0
        self.incoming = queue.Queue()
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command or [BIN / "retort", "serve"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr or log,
                cwd=directory,
                start_new_session=True,
                env={"RETORT_STATE_DIR": str(self.state), "TMPDIR": str(directory)} | (env or {}),
            )
        threading.Thread(target=self._read, daemon=True).start()
        if revision not in (None, MODERN):
            client = {"name": "test", "version": "1"}
            self.greeting = self.request(
                "initialize", protocolVersion=revision, capabilities={}, clientInfo=client
            )
            self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def _read(self):
        for line in self.process.stdout:
            self.incoming.put(line)
        self.incoming.put(b"")

    def close(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)

    def children(self):
        pid = self.process.pid
        return [int(p) for p in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def descendants(self):
        """Parents before their children."""
        found = self.children()
        for pid in found:
            for listing in Path(f"/proc/{pid}/task").glob("*/children"):
                with contextlib.suppress(OSError):
                    found += map(int, listing.read_text().split())
        return found

    def record(self, run_id):
        return json.loads((self.state / "runs" / run_id / "run.json").read_text())

    def send(self, message):
        data = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.incoming.get(timeout=PATIENCE).decode())

    def start(self, method, **params):
        self.last_id += 1
        if self.revision == MODERN:
            prefix = "io.modelcontextprotocol/"
            meta = {f"{prefix}protocolVersion": MODERN, f"{prefix}clientCapabilities": {}}
            params["_meta"] = meta | params.get("_meta", {})
        self.send({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        return self.last_id

    def read_one(self):
        message = self.receive()
        if "id" in message:
            self.replies[message["id"]] = message
        else:
            self.notifications.append(message)

    def wait(self, number):
        while number not in self.replies:
            self.read_one()
        return self.replies[number]

    def wait_for_progress(self, text):
        while not any(text in n["params"].get("message", "") for n in self.notifications):
            self.read_one()

    def request(self, method, **params):
        return self.wait(self.start(method, **params))

    def start_call(self, tool, **arguments):
        return self.start(
            "tools/call",
            name=tool,
            arguments=arguments,
            _meta={"progressToken": f"p{self.last_id + 1}"},
        )

    def finish_call(self, number):
        """The JSON of the first text block; `result` keeps the whole."""
        self.result = self.wait(number)["result"]
        return json.loads(self.result["content"][0]["text"])

    def call(self, tool, **arguments):
        return self.finish_call(self.start_call(tool, **arguments))

    def cancel(self, number):
        self.send(
            {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}
        )

    def python(self, code, **more):
        return self.call("root_python", code=code, **more)

    def cpp(self, code, **more):
        return self.call("root_cpp", code=code, **more)
