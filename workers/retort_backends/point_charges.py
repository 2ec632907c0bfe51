"""The electrostatics of embedding charges with a PySCF molecule, on a CPU.

Each charge costs a matrix of integrals, and an enzyme has thousands. So those outside a sphere
about the molecule are replaced by charges on that sphere, which have the same expansion in solid
harmonics inside it (Anderson, SIAM J. Sci. Stat. Comput. 13, 923, 1992).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pyscf.dft.LebedevGrid import MakeAngularGrid

from .wire import Array

ORDER = 14  # of the expansion
SPHERE = MakeAngularGrid(302)  # directions and weights; exact up to twice that order
RADIUS_RATIO = 2.0  # of the sphere, to the farthest nucleus
LEAST_MARGIN = 12.0  # bohr, from that nucleus: beyond the density of any basis
BLOCK_BYTES = 3e7


def expansion(far: Array, radius: float) -> tuple[Array, Array, Array]:
    """What unit charges at `far` put on each point of the sphere, [n_far][n_points], and the
    derivatives of that by their distance and by the cosine of their angle to the point."""
    distance = np.linalg.norm(far, axis=1, keepdims=True)
    cosine = (far / distance) @ SPHERE[:, :3].T
    legendre, below, slope = np.ones_like(cosine), np.zeros_like(cosine), np.zeros_like(cosine)
    value, by_distance, by_cosine = (np.zeros_like(cosine) for _ in range(3))
    for n in range(ORDER + 1):
        factor = (2 * n + 1) * (radius / distance) ** (n + 1)
        value += factor * legendre
        by_distance -= (n + 1) * factor / distance * legendre
        by_cosine += factor * slope
        slope = (n + 1) * legendre + cosine * slope
        legendre, below = ((2 * n + 1) * cosine * legendre - n * below) / (n + 1), legendre
    return value * SPHERE[:, 3], by_distance * SPHERE[:, 3], by_cosine * SPHERE[:, 3]


class PointCharges:
    def __init__(self, mol: Any, positions: Array, values: Array) -> None:
        self.mol, self.values = mol, values
        nuclei = mol.atom_coords()
        centre = (nuclei.min(axis=0) + nuclei.max(axis=0)) / 2
        extent = float(np.linalg.norm(nuclei - centre, axis=1).max())
        radius = max(RADIUS_RATIO * extent, extent + LEAST_MARGIN)
        self.is_far = np.linalg.norm(positions - centre, axis=1) > radius
        self.is_far &= self.is_far.sum() > 2 * len(SPHERE)  # fewer are cheaper as they are
        self.far = positions[self.is_far] - centre
        self.sites, self.charges = positions[~self.is_far], values[~self.is_far]
        self.n_near = len(self.sites)
        if len(self.far):
            shares, self.by_distance, self.by_cosine = expansion(self.far, radius)
            self.sites = np.vstack([self.sites, centre + radius * SPHERE[:, :3]])
            self.charges = np.concatenate([self.charges, values[self.is_far] @ shares])
        self.offsets = self.sites[:, None] - nuclei
        self.distances = np.linalg.norm(self.offsets, axis=2)

    def integrals(self, name: str, first: int = 0, hermi: int = 0) -> Iterator[tuple[slice, Array]]:
        """For a block of sites at a time, as [component][function][function][site] in memory."""
        size = max(8, int(BLOCK_BYTES / 8 / self.mol.nao**2))
        for start in range(first, len(self.sites), size):
            block = slice(start, start + size)
            values = self.mol.intor(name, grids=self.sites[block], hermi=hermi)
            yield block, values.reshape(-1, *values.shape[-3:]).transpose(0, 3, 2, 1)

    def hamiltonian(self) -> Array:
        blocks = self.integrals("int1e_grids", hermi=1)
        return -np.asarray(sum(values[0] @ self.charges[block] for block, values in blocks))

    def nuclear_energy(self) -> float:
        return float(self.charges @ (self.mol.atom_charges() / self.distances).sum(axis=1))

    def gradients(self, density: Array) -> tuple[Array, Array]:
        """Of the interaction at this density matrix: on the atoms, and on the charges."""
        pull = (self.mol.atom_charges() / self.distances**3)[..., None] * self.offsets
        for block, values in self.integrals("int1e_grids_ip"):
            by_function = 2 * np.einsum("xqpk,qp->kpx", values, density)
            for atom, (*_, first, end) in enumerate(self.mol.aoslice_by_atom()):
                pull[block, atom] += by_function[:, first:end].sum(axis=1)
        pull *= self.charges[:, None, None]
        on_charges = np.zeros((len(self.values), 3))
        on_charges[~self.is_far] = -pull[: self.n_near].sum(axis=1)
        if len(self.far):
            on_charges[self.is_far] = self.values[self.is_far, None] * self.far_slopes(density)
        return pull.sum(axis=0), on_charges

    def far_slopes(self, density: Array) -> Array:
        """The gradient of the molecule's potential at the far charges, from that on the sphere."""
        potential = (self.mol.atom_charges() / self.distances).sum(axis=1)
        for block, values in self.integrals("int1e_grids", self.n_near, hermi=1):
            potential[block] -= np.tensordot(density, values[0])
        potential = potential[self.n_near :]
        distance = np.linalg.norm(self.far, axis=1, keepdims=True)
        outward = self.far / distance
        turn = (self.by_cosine * potential) @ SPHERE[:, :3]
        across = turn - outward * (turn * outward).sum(axis=1, keepdims=True)
        return np.asarray((self.by_distance @ potential)[:, None] * outward + across / distance)
