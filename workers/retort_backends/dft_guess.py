"""Starting densities for an SCF."""

from collections import deque
from typing import Any

import numpy as np

from .wire import Array

KEPT = 6
COARSE_TOLERANCE = 1e-8  # hartree


class Memory:
    """The occupied orbitals of the last few geometries, for those of a path take turns."""

    def __init__(self) -> None:
        self.entries: deque[tuple[Array, list[Array]]] = deque(maxlen=KEPT)

    def keep(self, mol: Any, occupied: list[Array]) -> None:
        self.entries.append((mol.atom_coords(), occupied))

    def density(self, mol: Any) -> Array | None:
        """From the nearest geometry's, made orthonormal here."""
        if not self.entries:
            return None
        x = mol.atom_coords()
        _, occupied = min(self.entries, key=lambda entry: float(np.linalg.norm(entry[0] - x)))
        overlap = mol.intor_symmetric("int1e_ovlp")
        spins = np.array([c @ np.linalg.solve(c.T @ overlap @ c, c.T) for c in occupied])
        return spins if mol.spin else spins.sum(axis=0)


def presolve(method: Any, density: Array | None) -> Array:
    """Solves the SCF on a grid two levels coarser, with the difference of the two grids' potentials
    held at the first density's. The SCF on the true grid then takes two or three cycles."""
    mol = method.mol
    start = method.get_init_guess() if density is None else density
    coarse = method.copy()
    coarse.grids = type(method.grids)(mol)
    coarse.grids.level = max(method.grids.level - 2, 0)
    coarse.conv_tol = max(method.conv_tol, COARSE_TOLERANCE)
    shift = np.asarray(method.get_veff(mol, start) - coarse.get_veff(mol, start))
    hamiltonian = method.get_hcore() + shift.reshape(-1, mol.nao, mol.nao).mean(axis=0)
    coarse.get_hcore = lambda *_: hamiltonian
    coarse.kernel(start)
    return coarse.make_rdm1()  # type: ignore[no-any-return]
