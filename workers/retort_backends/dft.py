"""Kohn-Sham energies and gradients by PySCF, or by gpu4pyscf on a GPU."""

import importlib
from importlib.util import find_spec
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.data.elements import ELEMENTS
from pyscf.dft import libxc

from .core_potentials import core_potentials
from .dft_cost import gradient_seconds
from .dft_guess import Memory, presolve
from .functionals import SPELLING, check_functional
from .point_charges import PointCharges
from .populations import populations
from .stability import Stability
from .wire import Array, Header, Refusal, Wire

LEVEL_SHIFT = 0.3  # hartree
SPIN_CONTAMINATION = 0.1  # of S(S + 1)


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


def total_density(method: Any) -> Array:
    density = on_host(method.make_rdm1())
    return density if density.ndim == 2 else density.sum(axis=0)


def differentiator(method: Any) -> Any:
    slopes = method.Gradients()
    slopes.grid_response = libxc.xc_type(method.xc) != "HF"  # the grid moves with the atoms
    return slopes


class Dft:
    def __init__(self, plan: Header, wire: Wire) -> None:
        self.plan = plan
        self.wire = wire
        self.memory = Memory()
        self.stability = Stability()
        self.warned_of: set[str] = set()
        self.gpu = {} if plan["engine"] == "cpu" else find_gpu()
        if plan["engine"] == "gpu" and not self.gpu:
            raise Refusal(
                "gpu4pyscf is not installed, or finds no GPU",
                "run `retort install-backend dft` on a machine with a GPU, or use --engine cpu",
                "system",
            )
        self.package = "gpu4pyscf" if self.gpu else "pyscf"
        row = np.outer(np.arange(len(plan["numbers"]), dtype=float), [3.0, 0, 0])
        check_functional(plan["functional"], self.molecule(row))  # which checks the basis

    def warn_once(self, topic: str, text: str) -> None:
        if topic not in self.warned_of:
            self.warned_of.add(topic)
            self.wire.warn(text)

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

    def new_method(self, mol: Any, lowmem: bool) -> Any:
        plan = self.plan
        module = importlib.import_module(self.package + (".dft.rks_lowmem" if lowmem else ".dft"))
        method = (module.UKS if mol.spin else module.RKS)(mol, xc=plan["functional"])
        if plan["density_fit"]:
            method = method.density_fit()
        method.grids.level = plan["grid_level"]
        method.conv_tol = plan["conv_tol"]
        method.max_cycle = plan["max_cycle"]
        method.chkfile = None
        return method

    def embed(self, method: Any, sites: Array, charges: Array) -> Any:
        qmmm = importlib.import_module(f"{self.package}.qmmm")
        return qmmm.mm_charge(method, sites, charges, unit="Bohr") if len(charges) else method

    def report_cycle(self, state: Header) -> None:
        energy = float(state["e_tot"])
        self.wire.progress(
            f"SCF cycle {state['cycle'] + 1:3d}  energy {energy:18.9f}  "
            f"change {energy - float(state['last_hf_e']):9.2e}  "
            f"gradient {float(state['norm_gorb']):8.2e}"
        )

    def solve(
        self, method: Any, request: Header, guess: Array | None = None, is_fresh: bool = True
    ) -> float:
        """`is_fresh` if the guess does not come from an earlier geometry."""
        method.level_shift = LEVEL_SHIFT if request["damped"] else 0
        energy = float(method.kernel(guess))
        if not (method.converged and np.isfinite(energy)):
            raise Refusal(
                f"DFT did not converge in {self.plan['max_cycle']} cycles",
                "raise the limit on its cycles, or check the charge and multiplicity",
                "scf",
            )
        if method.mol.spin and self.gpu:
            self.warn_once(
                "stability",
                "on a GPU an open shell's solution is not tested for stability, and may be an "
                "excited state: check it with --engine cpu",
            )
        elif method.mol.spin:
            self.stability.ensure(method, is_fresh)
        return float(method.e_tot)

    def unpack(self, request: Header, numbers: Array) -> tuple[Any, Array, Array]:
        """`numbers` holds the positions of the atoms and of the point charges, then the charges."""
        n_atoms, n_charges = len(self.plan["numbers"]), request["n_charges"]
        positions = numbers[: 3 * (n_atoms + n_charges)].reshape(-1, 3)
        return self.molecule(positions[:n_atoms]), positions[n_atoms:], numbers[positions.size :]

    def do_scf(self, request: Header, numbers: Array) -> tuple[Header, Array]:
        mol, sites, charges = self.unpack(request, numbers)
        self.wire.progress(f"{mol.nao} basis functions, {mol.nelectron} electrons")
        # The low-memory class has no open shells, point charges or density fitting.
        lowmem = bool(self.gpu and self.plan["lowmem"])
        lowmem &= not (mol.spin or len(charges) or self.plan["density_fit"])
        method = self.embed(self.new_method(mol, lowmem), sites, charges)
        method.callback = self.report_cycle
        energy = self.solve(method, request)
        return {"used_lowmem": lowmem} | self.analyse(mol, method), np.array([energy])

    def do_gradient(self, request: Header, numbers: Array) -> tuple[Header, Array]:
        """The energy, and then its gradient on the atoms and on the charges."""
        mol, sites, charges = self.unpack(request, numbers)
        guess = None if request["from_scratch"] else self.memory.density(mol)
        run = self.gradient_on_gpu if self.gpu else self.gradient_on_cpu
        method = self.new_method(mol, False)
        method, energy, on_atoms, on_charges = run(method, request, guess, sites, charges)
        self.memory.keep(mol, [c[:, filling > 0] for c, _, filling in spin_channels(method)])
        return self.analyse(mol, method), np.hstack([energy, on_atoms.ravel(), on_charges.ravel()])

    def do_estimate(self, _: Header, x: Array) -> tuple[Header, Array]:
        """The seconds of a gradient on a CPU."""
        method = self.new_method(self.molecule(x.reshape(-1, 3)), False)
        return {}, np.array([gradient_seconds(method)])

    def gradient_on_cpu(
        self, method: Any, request: Header, guess: Array | None, sites: Array, charges: Array
    ) -> tuple[Any, float, Array, Array]:
        field = PointCharges(method.mol, sites, charges)
        hamiltonian = method.get_hcore() + field.hamiltonian()
        method.get_hcore = lambda *_: hamiltonian
        method.conv_check = request["damped"]  # its extra cycle takes out a level shift
        is_fresh = guess is None
        if method.grids.level >= 2 and not request["damped"]:
            guess = presolve(method, guess)
        energy = self.solve(method, request, guess, is_fresh) + field.nuclear_energy()
        on_atoms, on_charges = field.gradients(total_density(method))
        return method, energy, differentiator(method).kernel() + on_atoms, on_charges

    def gradient_on_gpu(
        self, method: Any, request: Header, guess: Array | None, sites: Array, charges: Array
    ) -> tuple[Any, float, Array, Array]:
        to_device = importlib.import_module("cupy").asarray
        method = self.embed(method, sites, charges)
        energy = self.solve(method, request, None if guess is None else to_device(guess))
        slopes = differentiator(method)
        on_charges = np.zeros((0, 3))
        if len(charges):
            electronic = slopes.grad_hcore_mm(to_device(total_density(method)))
            on_charges = on_host(electronic) + on_host(slopes.grad_nuc_mm())
        return method, energy, on_host(slopes.kernel()), on_charges

    def analyse(self, mol: Any, method: Any) -> Header:
        channels = spin_channels(method)
        alpha, beta = (orbitals[:, filling > 0] for orbitals, _, filling in channels)
        found = populations(mol, alpha, beta)
        if found["charges"]["iao"] is None:
            self.warn_once(
                "iao", "this basis lacks orbitals that the IAO analysis needs; it is left out"
            )
        overlap = alpha.T @ mol.intor_symmetric("int1e_ovlp") @ beta
        pure = mol.spin / 2 * (mol.spin / 2 + 1)
        spin_squared = float(pure + beta.shape[1] - (overlap**2).sum())
        if mol.spin and spin_squared > (1 + SPIN_CONTAMINATION) * pure:
            self.warn_once(
                "spin",
                f"⟨S²⟩ is {spin_squared:.2f}, and that of a pure spin state {pure:.2f}: this is a "
                "broken-symmetry solution, so compare it with the other multiplicities",
            )
        return found | {
            "gap": smallest_gap(channels),
            "spin_squared": spin_squared,
            "n_basis_functions": int(mol.nao),
            "ecp_elements": sorted(mol.ecp),
        }
