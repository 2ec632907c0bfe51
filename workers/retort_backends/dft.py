"""Kohn-Sham single points by PySCF, or by gpu4pyscf on a GPU."""

import importlib
from importlib.util import find_spec
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.data.elements import ELEMENTS
from pyscf.dft import libxc
from pyscf.scf.dispersion import parse_dft

from .core_potentials import core_potentials
from .populations import populations
from .wire import Array, Header, Refusal, Wire

LEVEL_SHIFT = 0.3  # hartree
SPELLING = "write --func-basis with PySCF's names, such as b3lyp/def2-svp"


def find_gpu() -> Header:
    """What a summary says of the GPU; empty if gpu4pyscf has none."""
    if not find_spec("gpu4pyscf"):
        return {}
    try:
        runtime = importlib.import_module("cupy").cuda.runtime
        card = runtime.getDeviceProperties(0)
    except (ImportError, RuntimeError):  # no driver, or no device
        return {}
    version = runtime.runtimeGetVersion()
    return {
        "gpu_name": card["name"].decode(),
        "gpu_vram_gb": round(card["totalGlobalMem"] / 2**30, 1),
        "cuda_version": f"{version // 1000}.{version % 1000 // 10}",
    }


def on_host(values: Any) -> Array:
    return np.asarray(values.get() if hasattr(values, "get") else values)


def spin_channels(method: Any) -> list[tuple[Array, Array, Array]]:
    """Orbitals, their energies and occupations, for alpha and for beta."""
    orbitals, levels, filling = map(on_host, (method.mo_coeff, method.mo_energy, method.mo_occ))
    if filling.ndim == 1:
        return [(orbitals, levels, filling)] * 2
    return list(zip(orbitals, levels, filling, strict=True))


def smallest_gap(channels: list[tuple[Array, Array, Array]]) -> float | None:
    gaps = [
        float(levels[filling == 0].min() - levels[filling > 0].max())
        for _, levels, filling in channels
        if filling.any() and not filling.all()
    ]
    return min(gaps, default=None)


class Dft:
    def __init__(self, plan: Header, wire: Wire) -> None:
        self.plan = plan
        self.wire = wire
        self.gpu = {} if plan["engine"] == "cpu" else find_gpu()
        if plan["engine"] == "gpu" and not self.gpu:
            raise Refusal(
                "gpu4pyscf is not installed, or finds no GPU",
                "run `make backend-dft` on a machine with a GPU, or use --engine cpu",
                "system",
            )
        self.package = "gpu4pyscf" if self.gpu else "pyscf"
        try:
            libxc.parse_xc(parse_dft(plan["functional"])[0])
        except (KeyError, ValueError, NotImplementedError) as problem:
            message = f"PySCF has no functional {plan['functional']} ({problem})"
            raise Refusal(message, SPELLING, "usage") from problem
        self.molecule(
            np.outer(np.arange(len(plan["numbers"]), dtype=float), [3.0, 0, 0])
        )  # checks the basis

    def describe(self) -> Header:
        version = importlib.import_module(self.package).__version__
        return {"gpu": self.gpu, "package": f"{self.package} {version}"}

    def molecule(self, x: Array) -> Any:
        plan = self.plan
        symbols = [ELEMENTS[number] for number in plan["numbers"]]
        try:
            return gto.M(
                atom=list(zip(symbols, x, strict=True)),
                unit="Bohr",
                basis=plan["basis"],
                ecp=core_potentials(plan["basis"], set(symbols)),
                charge=plan["charge"],
                spin=plan["multiplicity"] - 1,
                verbose=3,
            )
        except (gto.BasisNotFoundError, KeyError) as problem:
            words = " ".join(str(problem).split())
            message = f"PySCF has no basis {plan['basis']} for these elements ({words})"
            raise Refusal(message, SPELLING, "usage") from problem

    def new_method(self, mol: Any, sites: Array, charges: Array) -> tuple[Any, bool]:
        plan = self.plan
        # The low-memory class has neither open shells nor point charges.
        lowmem = bool(self.gpu and plan["lowmem"] and not mol.spin and not len(charges))
        module = importlib.import_module(self.package + (".dft.rks_lowmem" if lowmem else ".dft"))
        method = (module.UKS if mol.spin else module.RKS)(mol, xc=plan["functional"])
        method.grids.level = plan["grid_level"]
        method.conv_tol = plan["conv_tol"]
        method.max_cycle = plan["max_cycle"]
        method.chkfile = None
        if len(charges):
            qmmm = importlib.import_module(f"{self.package}.qmmm")
            method = qmmm.mm_charge(method, sites, charges, unit="Bohr")
        method.callback = self.report_cycle
        return method, lowmem

    def report_cycle(self, state: Header) -> None:
        energy = float(state["e_tot"])
        self.wire.progress(
            f"SCF cycle {state['cycle'] + 1:3d}  energy {energy:18.9f}  "
            f"change {energy - float(state['last_hf_e']):9.2e}  "
            f"gradient {float(state['norm_gorb']):8.2e}"
        )

    def do_scf(self, request: Header, numbers: Array) -> tuple[Header, Array]:
        """`numbers` holds the positions of the atoms and of the point charges, then the charges."""
        n_atoms, n_charges = len(self.plan["numbers"]), request["n_charges"]
        positions = numbers[: 3 * (n_atoms + n_charges)].reshape(-1, 3)
        mol = self.molecule(positions[:n_atoms])
        self.wire.progress(f"{mol.nao} basis functions, {mol.nelectron} electrons")
        method, lowmem = self.new_method(mol, positions[n_atoms:], numbers[positions.size :])
        method.level_shift = LEVEL_SHIFT if request["damped"] else 0
        energy = float(method.kernel())
        if not (method.converged and np.isfinite(energy)):
            raise Refusal(
                f"DFT did not converge in {self.plan['max_cycle']} cycles",
                "raise the limit on its cycles, or check the charge and multiplicity",
                "scf",
            )
        return {"used_lowmem": lowmem} | self.analyse(mol, method), np.array([energy])

    def analyse(self, mol: Any, method: Any) -> Header:
        channels = spin_channels(method)
        alpha, beta = (orbitals[:, filling > 0] for orbitals, _, filling in channels)
        found = populations(mol, alpha, beta)
        if found["charges"]["iao"] is None:
            self.wire.warn("this basis lacks orbitals that the IAO analysis needs; it is left out")
        overlap = alpha.T @ mol.intor_symmetric("int1e_ovlp") @ beta
        spin = mol.spin / 2
        return found | {
            "gap": smallest_gap(channels),
            "spin_squared": float(spin * (spin + 1) + beta.shape[1] - (overlap**2).sum()),
            "n_basis_functions": int(mol.nao),
            "ecp_elements": sorted(mol.ecp),
        }
