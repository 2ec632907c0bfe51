"""What the benchmarks share: places, and the cost of one command."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
BUILD = PROJECT / "build"
PEERS = BUILD / "peers"
DATA = Path(os.environ.get("RETORT_BENCH_DATA", PROJECT.parent / "shared" / "data"))
MUTASE = DATA / "chorismate_mutase"
INCOMPLETE = 4  # the exit code of a run that is not converged or not verified

Words = Sequence[str | Path]


@dataclass
class Cost:
    cpu: float  # seconds, children included
    wall: float  # seconds
    megabytes: float  # the peak of the largest process
    gradients: int = 0  # at the high level


def threads(count: int) -> dict[str, str]:
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENMM_CPU_THREADS")
    return dict.fromkeys(names, str(count))


def cost_of(
    command: Words, log: Path, env: Mapping[str, str], also_fine: Sequence[int] = ()
) -> Cost:
    """Runs the command in the log's directory. It must exit with 0 or one of `also_fine`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    started = time.perf_counter()
    with log.open("w") as out:
        child = subprocess.Popen(
            command, stdout=out, stderr=out, cwd=log.parent, env={**os.environ, **env}
        )
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, *also_fine):
        raise SystemExit(f"{command[0]} ended with {child.returncode}; see {log}")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(cpu, time.perf_counter() - started, usage.ru_maxrss / 1024)


def print_ratio(what: str, ours: float, theirs: float, unit: str, goal: float) -> None:
    ratio = theirs / ours
    verdict = "met" if ratio >= goal else "MISSED"
    print(
        f"  {what:<34} {ours:9.3f} against {theirs:9.3f} {unit:<3}"
        f" {ratio:7.1f}×  (goal {goal:g}×: {verdict})",
        flush=True,
    )
