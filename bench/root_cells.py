"""The cells of the `root` benchmark, against another build of Retort.

RETORT_BENCH_BASELINE names that build's root_mcp_server. The two take turns, and each time is a
median of wall time as a client sees it.
"""

import os
import tempfile
from pathlib import Path

from measure import print_ratio
from root import CELLS, OURS, start, time_cells

AGAIN = ("C++ cell: a number, again", "root_cpp", "double cut = {0};", 1)


def run() -> None:
    if not (baseline := os.environ.get("RETORT_BENCH_BASELINE")):
        print("  skipped: set RETORT_BENCH_BASELINE to another build's root_mcp_server")
        return
    with (
        tempfile.TemporaryDirectory() as directory,
        start(OURS, directory) as ours,
        start(Path(baseline).absolute(), directory) as theirs,
    ):
        for what, tool, code, _ in [*CELLS, AGAIN]:
            times = time_cells([ours, theirs], tool, code)
            print_ratio(what, times[0], times[1], "ms", 1)
