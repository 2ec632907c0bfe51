"""Runs Sella on BH9 files, in the peers' environment: sella_peer.py OUTPUT FILE...

Each line of OUTPUT is JSON: the file's name, the gradients, and the energy if it converged.
"""

import json
import sys
from pathlib import Path
from typing import Any

import ase.io
from ase.units import Bohr, Hartree
from sella import Sella
from tblite.ase import TBLite

LARGEST_FORCE = 3e-4 * Hartree / Bohr  # on an atom
MOST_STEPS = 200


class CountingTBLite(TBLite):
    n_calls = 0

    def calculate(self, *args: Any, **kwargs: Any) -> None:
        self.n_calls += 1
        super().calculate(*args, **kwargs)


def search(path: Path) -> dict[str, Any]:
    charge, multiplicity = map(int, path.read_text().splitlines()[1].split())
    atoms: Any = ase.io.read(path, format="xyz")
    spin: dict[str, Any] = {"spin_polarization": 1.0} if multiplicity > 1 else {}
    atoms.calc = CountingTBLite(
        charge=charge, multiplicity=multiplicity, accuracy=0.1, verbosity=0, **spin
    )
    try:
        converged = Sella(atoms, internal=True, logfile=None).run(LARGEST_FORCE, MOST_STEPS)
    except (RuntimeError, ValueError):
        converged = False
    energy = atoms.get_potential_energy() / Hartree if converged else None
    return {"name": path.name, "gradients": atoms.calc.n_calls, "energy": energy}


if __name__ == "__main__":
    with Path(sys.argv[1]).open("w") as out:
        for name in sys.argv[2:]:
            print(json.dumps(search(Path(name))), file=out, flush=True)
