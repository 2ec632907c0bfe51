"""What all high levels share. Adapters work in ASE's units, eV and angstrom."""

import time
from collections.abc import Collection
from importlib.metadata import version

import numpy as np
from ase import Atoms
from ase.data import chemical_symbols
from ase.units import Bohr, Hartree

from .wire import Array, Header, Refusal, Wire

OTHER_LEVEL = "choose another --backend-model, or -b gfn2"


class Model:
    """A potential for one set of atoms, with one charge and multiplicity."""

    atoms_per_batch = 256  # bounds the memory
    has_hessian = False
    package = "ase"

    def __init__(self, plan: Header, wire: Wire) -> None:
        self.wire = wire
        self.numbers: list[int] = plan["numbers"]
        self.charge: int = plan["charge"]
        self.multiplicity: int = plan["multiplicity"]
        self.name: str = plan["model"]
        self.is_file: bool = plan["is_file"]
        self.precision: str | None = plan["precision"]
        self.gpu: Header = {}
        self.load(plan)

    def load(self, plan: Header) -> None:
        raise NotImplementedError

    def predict(self, positions: Array) -> tuple[Array, Array]:
        """Energies [n] and forces [n][n_atoms][3] of n geometries."""
        raise NotImplementedError

    def hessian(self, positions: Array) -> Array:
        """Of one geometry, in any shape with the order of [3 n_atoms][3 n_atoms]."""
        raise NotImplementedError

    def describe(self) -> Header:
        return {
            "package": f"{self.package} {version(self.package)}",
            "precision": self.precision,
            "has_hessian": self.has_hessian,
            "gpu": self.gpu,
        }

    def do_evaluate(self, _: Header, x: Array) -> tuple[Header, Array]:
        """For each geometry, its energy and then its gradient."""
        positions = x.reshape(-1, len(self.numbers), 3) * Bohr
        results = np.empty((len(positions), 1 + 3 * len(self.numbers)))
        size = max(1, self.atoms_per_batch // len(self.numbers))
        seconds = 0.0
        for first in range(0, len(positions), size):
            started = time.perf_counter()
            energies, forces = self.predict(positions[first : first + size])
            seconds += time.perf_counter() - started
            rows = results[first : first + size]
            rows[:, 0] = energies / Hartree
            rows[:, 1:] = forces.reshape(len(rows), -1) * (-Bohr / Hartree)
        return {"seconds": seconds}, results

    def do_hessian(self, _: Header, x: Array) -> tuple[Header, Array]:
        started = time.perf_counter()
        values = self.hessian(x.reshape(-1, 3) * Bohr).reshape(x.size, x.size)
        return {"seconds": time.perf_counter() - started}, values * (Bohr**2 / Hartree)

    def atoms_at(self, positions: Array) -> Atoms:
        info = {"charge": self.charge, "spin": self.multiplicity}
        return Atoms(numbers=self.numbers, positions=positions, info=info)

    def check_elements(self, known: Collection[int]) -> None:
        if unknown := sorted(set(self.numbers) - set(known)):
            symbols = ", ".join(chemical_symbols[number] for number in unknown)
            raise Refusal(
                f"the model {self.name} was not trained on {symbols}",
                f"keep those atoms out of the QM region, or {OTHER_LEVEL}",
            )

    def check_electrons(self, charges: range, multiplicities: range) -> None:
        for what, value, known in (
            ("charge", self.charge, charges),
            ("multiplicity", self.multiplicity, multiplicities),
        ):
            if value not in known:
                span = f"{known[0]} to {known[-1]}" if len(known) > 1 else f"only {known[0]}"
                raise Refusal(
                    f"the model {self.name} cannot take {what} {value} (it knows {span})",
                    OTHER_LEVEL,
                )
