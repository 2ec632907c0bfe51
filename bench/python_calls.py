"""What a gradient costs through ASE and retort.Calculator, beside the C function alone.

One thread follows a sequence of geometries. The overhead is the median of the CPU time that
get_forces() and get_potential_energy() spend outside the C function, relative to that inside it.
"""

import functools
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import retort
from ase import Atoms
from measure import MUTASE, threads

MOST_OVERHEAD = 0.05
N_GEOMETRIES = 60
STEP = 0.005  # Å, as late in a minimisation


def timed(function: Callable[[], int], seconds: list[float]) -> int:
    started = time.process_time()
    result = function()
    seconds.append(time.process_time() - started)
    return result


def compare(name: str, structure: Path | Atoms, options: retort.CalculatorOptions) -> None:
    calculator = retort.Calculator(structure, **options)
    atoms, engine = calculator.get_atoms(), calculator._started()
    inside: list[float] = []
    engine._evaluate = functools.partial(timed, engine._evaluate, inside)
    whole = []
    for seed in range(N_GEOMETRIES):
        atoms.rattle(STEP, seed)  # type: ignore[no-untyped-call]
        started = time.process_time()
        atoms.get_forces()  # type: ignore[no-untyped-call]
        atoms.get_potential_energy()  # type: ignore[no-untyped-call]
        whole.append(time.process_time() - started)
    overhead = statistics.median(a / b - 1 for a, b in zip(whole, inside, strict=True))
    print(
        f"  {name:<34} {1e3 * statistics.median(inside):7.2f} ms in C,"
        f" {overhead:+6.1%} through Python"
        f"  (goal {MOST_OVERHEAD:.0%}: {'met' if overhead <= MOST_OVERHEAD else 'MISSED'})",
        flush=True,
    )


def main() -> None:
    warnings.simplefilter("ignore", retort.RetortWarning)
    layered = MUTASE / "substrate_layered.pdb"
    model: retort.CalculatorOptions = {"parm": MUTASE / "wt.sp20.top", "charge": -2}
    compare("mutase", layered, model)
    compare("mutase, frozen_forces=False", layered, model | {"frozen_forces": False})
    atoms = retort.Calculator(layered, **model).get_atoms()
    substrate = Atoms(
        *(atoms.arrays[k][atoms.arrays["qm_region"]] for k in ("numbers", "positions"))
    )
    compare("its substrate alone, 24 atoms", substrate, {"charge": -2})


def run() -> None:
    """In a process of its own, because the number of threads is read when a library is loaded."""
    subprocess.run([sys.executable, __file__], env=os.environ | threads(1), check=True)


if __name__ == "__main__":
    main()
