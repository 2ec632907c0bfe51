"""The ROOT bench against root-mcp-server: the start, cells, and recovery from a crash.

All are wall times as a client sees them, and medians. The two servers take turns, so that other
load on the machine falls on both.
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mcp_client import Client
from measure import BUILD, PEERS, print_ratio

OURS = BUILD / "bin" / "root_mcp_server"
THEIRS = PEERS / "bin" / "root_mcp_server"
PAUSE = 0.1  # seconds between calls
N_STARTS, N_CELLS = 5, 60
# root-mcp-server runs no C++ statement, so these are declarations, which both carry out.
CELLS = [
    ("trivial Python cell", "root_python", "x = {0}", 3),
    ("C++ cell: a constant", "root_cpp", "int n{0} = {0};", 1),
    ("C++ cell: a function", "root_cpp", "int f{0}(int i) {{ return i + {0}; }}", 1),
    ("C++ cell: a call", "root_cpp", "double r{0} = gRandom->Rndm();", 1),
]


def start(program: Path, directory: str) -> Client:
    path = f"{THEIRS.parent}:/usr/bin:/bin" if program == THEIRS else "/usr/bin:/bin"
    env = {"PATH": path, "HOME": os.environ["HOME"], "RETORT_STATE_DIR": directory}
    client = Client([str(program)], stderr=subprocess.DEVNULL, cwd=directory, env=env)
    client.initialize()
    return client


def milliseconds(action: Callable[[], object]) -> float:
    time.sleep(PAUSE)
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def run_cell(client: Client, tool: str, code: str, printed: str = "") -> None:
    result = client.call(tool, code=code)
    if not result["ok"] or printed not in result["stdout"]:
        raise SystemExit(f"{code} gave {result}")


def time_start(program: Path, directory: str) -> tuple[float, float]:
    """To the reply to initialize, and to that of the first cell."""
    started = time.perf_counter()
    with start(program, directory) as client:
        greeted = time.perf_counter()
        run_cell(client, "root_python", "print(6 * 7)", "42")
        return 1000 * (greeted - started), 1000 * (time.perf_counter() - started)


def time_cells(clients: list[Client], tool: str, code: str) -> list[float]:
    """`code` has a place for a number, so that no cell repeats another."""
    rounds = [
        [milliseconds(partial(run_cell, client, tool, code.format(i))) for client in clients]
        for i in range(N_CELLS)
    ]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def crash_and_go_on(client: Client) -> None:
    if client.call("root_cpp", code="*(volatile int *)0 = 1;").get("state") != "rolled_back":
        raise SystemExit("the crash was not rolled back")
    run_cell(client, "root_python", "print(x + 1)", str(N_CELLS))


def run() -> None:
    with tempfile.TemporaryDirectory() as directory:
        starts = [[time_start(each, directory) for each in (OURS, THEIRS)] for _ in range(N_STARTS)]
        greeting, first_cell = (
            [statistics.median(times[side][stage] for times in starts) for side in (0, 1)]
            for stage in (0, 1)
        )
        print_ratio("reply to initialize", greeting[0], greeting[1], "ms", 50)
        with start(OURS, directory) as ours, start(THEIRS, directory) as theirs:
            for what, tool, code, goal in CELLS:
                times = time_cells([ours, theirs], tool, code)
                print_ratio(what, times[0], times[1], "ms", goal)
            recovery = statistics.median(
                milliseconds(partial(crash_and_go_on, ours)) for _ in range(N_STARTS * 3)
            )
        print_ratio("segfault and next cell; own start", recovery, first_cell[0], "ms", 5)
        print_ratio("the same; their start", recovery, first_cell[1], "ms", 5)
