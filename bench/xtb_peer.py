"""Times another program's GFN2-xTB, in the peers' environment:

    xtb_peer.py PROGRAM ACCURACY INPUT OUTPUT

The files are those of xtb_gradients.c. Each SCF starts from the wavefunction of the last.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Engine = Callable[[Any], tuple[float, Any]]


def tblite(numbers: Any, x: Any, charge: int, accuracy: float) -> Engine:
    from tblite.interface import Calculator

    calculator = Calculator("GFN2-xTB", numbers, x, charge)
    calculator.set("verbosity", 0)
    calculator.set("accuracy", accuracy)
    calculator.set("max-iter", 500)
    results: list[Any] = [None]

    def evaluate(x: Any) -> tuple[float, Any]:
        calculator.update(x)
        results[0] = result = calculator.singlepoint(results[0])
        return float(result["energy"]), result["gradient"]

    return evaluate


def xtb(numbers: Any, x: Any, charge: int, accuracy: float) -> Engine:
    from xtb.interface import Calculator, Param

    calculator = Calculator(Param.GFN2xTB, numbers, x, charge)
    calculator.set_verbosity(0)
    calculator.set_accuracy(accuracy)
    calculator.set_max_iterations(500)
    results: list[Any] = [None]

    def evaluate(x: Any) -> tuple[float, Any]:
        calculator.update(x)
        results[0] = result = calculator.singlepoint(results[0])
        return result.get_energy(), result.get_gradient()

    return evaluate


def xtbloom(numbers: Any, x: Any, charge: int, accuracy: float) -> Engine:
    """An accuracy of 1 stands for the tolerances that it means in tblite."""
    from xtbloom import Calculator

    calculator = Calculator(
        "GFN2-xTB",
        numbers,
        x,
        charge=charge,
        backend="cpu",
        cpu_threads=1,
        warm_start=True,
        max_scc_iterations=500,
        charge_tolerance=2e-5 * accuracy,
        energy_tolerance=1e-6 * accuracy,
    )

    def evaluate(x: Any) -> tuple[float, Any]:
        calculator.update(x)
        result = calculator.singlepoint()
        return float(result["energy"]), -result["forces"]

    return evaluate


def main(program: str, accuracy: str, source: str, target: str) -> None:
    values = np.array(Path(source).read_text().split(), float)
    n_atoms, _, charge = map(int, values[:3])
    numbers = values[3 : 3 + n_atoms].astype(int)
    frames = values[3 + n_atoms :].reshape(-1, n_atoms, 3)
    start = {"tblite": tblite, "xtb": xtb, "xtbloom": xtbloom}[program]
    evaluate = start(numbers, frames[0], charge, float(accuracy))
    rows = []
    for x in frames:
        cpu, wall = time.process_time(), time.perf_counter()
        energy, gradient = evaluate(x)
        times = [time.process_time() - cpu, time.perf_counter() - wall]
        rows.append([*times, energy, *gradient.ravel()])
    np.savetxt(target, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
