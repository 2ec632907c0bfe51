"""The gradients that `tsopt` and Sella need with GFN2-xTB, from the transition states of BH9.

RETORT_BENCH_BH9 names the folder 20_bh9 of github.com/aoterodelaroza/refdata. Of its structures
with up to 30 atoms, every second one is kept for tuning, and the others are run here. Sella's
results are kept in build/bench/transition_states; delete that to measure it again.
"""

import json
import os
import shutil
import statistics
from pathlib import Path
from typing import Any

from measure import BUILD, PEERS, PROJECT, Words, cost_of, print_ratio, threads

WORK = BUILD / "bench" / "transition_states"
MOST_ATOMS = 30
SAME_ENERGY = 1e-4  # hartree
UNFINISHED = (3, 4)  # exit codes


def structures(half: int) -> list[Path]:
    paths = sorted(Path(os.environ["RETORT_BENCH_BH9"]).resolve().glob("*TS.xyz"))
    return [path for path in paths if int(path.read_text().split()[0]) <= MOST_ATOMS][half::2]


def ours(path: Path) -> dict[str, Any]:
    charge, multiplicity = path.read_text().splitlines()[1].split()
    out = WORK / path.stem
    shutil.rmtree(out, ignore_errors=True)
    words: Words = ["-i", path, "-q", charge, "-m", multiplicity, "-o", out, "--out-json"]
    command = [BUILD / "bin" / "mlmm", "tsopt", *words, "--thresh", "gau", "--max-cycles", "200"]
    cost_of(command, WORK / "tsopt.log", threads(1), also_fine=UNFINISHED)
    summary = json.loads((out / "summary.json").read_text())
    return {
        "gradients": summary.get("n_gradient_calls", 0)
        - summary.get("n_hessian_gradient_calls", 0),
        "energy": summary["energy_hartree"] if summary["status"] == "converged" else None,
    }


def sella(paths: list[Path]) -> list[dict[str, Any]]:
    kept, unfinished = WORK / "sella.jsonl", WORK / "sella.part"
    if not kept.exists():
        script = PROJECT / "bench" / "sella_peer.py"
        cost_of(
            [PEERS / "bin" / "python", script, unfinished, *paths], WORK / "sella.log", threads(1)
        )
        unfinished.rename(kept)
    return [json.loads(line) for line in kept.read_text().splitlines()]


def run() -> None:
    if "RETORT_BENCH_BH9" not in os.environ:
        print("  skipped: RETORT_BENCH_BH9 is not set")
        return
    paths = structures(1)
    pairs = list(zip(map(ours, paths), sella(paths), strict=True))
    found = [sum(pair[side]["energy"] is not None for pair in pairs) for side in (0, 1)]
    print(f"  of {len(pairs)}, Retort verifies {found[0]}, and Sella converges on {found[1]}")
    same = [
        (a["gradients"], b["gradients"])
        for a, b in pairs
        if None not in (a["energy"], b["energy"]) and abs(a["energy"] - b["energy"]) < SAME_ENERGY
    ]
    mine, theirs = map(sum, zip(*same, strict=True))
    print_ratio(f"gradients for the same {len(same)}", mine, theirs, "", 1)
    typical = statistics.geometric_mean(a / b for a, b in same)
    print(f"    a case takes {typical:.2f} times Sella's gradients, as a geometric mean")
