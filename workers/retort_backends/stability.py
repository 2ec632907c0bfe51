"""An open shell's SCF often ends on a saddle point among the orbitals, far above the minimum."""

from functools import partial
from typing import Any

import numpy as np
from pyscf.scf.stability import uhf_internal

from .wire import Array, Refusal

LEAST_FALL = 1e-5  # hartree; a degenerate pair of orbitals may turn at no cost
MOST_DESCENTS = 8
SAME_STATE_WITHIN = 0.5  # bohr, for each atom


def descend(method: Any) -> None:
    """Follows the instabilities of a converged UKS solution (Seeger and Pople, J. Chem. Phys. 66,
    3045, 1977). Newton's method does that, because DIIS is drawn back to the saddle point."""
    # The response of a non-local correlation term is slow and small, and only guides the steps.
    method.gen_response = partial(method.gen_response, with_nlc=False)
    for _ in range(MOST_DESCENTS):
        orbitals, is_stable = uhf_internal(
            method, with_symmetry=False, return_status=True, nroots=1
        )
        if is_stable:
            return
        lower = method.newton()
        lower.level_shift = 0
        lower.callback = None
        lower.kernel(orbitals, method.mo_occ)
        if lower.e_tot > method.e_tot - LEAST_FALL:
            return
        if not lower.converged:
            break
        for name in ("e_tot", "mo_coeff", "mo_energy", "mo_occ"):
            setattr(method, name, getattr(lower, name))
    raise Refusal(
        "DFT found an unstable solution, and did not reach the stable one below it",
        "raise the limit on its cycles, or check the charge and multiplicity",
        "scf",
    )


class Stability:
    """An SCF that starts from the orbitals of a geometry near one that was tested needs no test."""

    def __init__(self) -> None:
        self.tested: list[Array] = []

    def ensure(self, method: Any, from_scratch: bool) -> None:
        x = method.mol.atom_coords()
        shifts = (np.linalg.norm(x - other, axis=1).max() for other in self.tested)
        if from_scratch or min(shifts, default=np.inf) > SAME_STATE_WITHIN:
            descend(method)
            self.tested.append(x)
