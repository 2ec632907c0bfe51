"""Any ASE calculator, made by a function in the user's file."""

import inspect
import os
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .model import Model
from .wire import Array, Header, Refusal

SHAPE = "define get_calculator(charge, spin, **more), or name yours with --calc-file-func-name"


def keywords_of(factory: Any, offered: Header) -> Header:
    parameters = inspect.signature(factory).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return {key: value for key, value in offered.items() if takes_all or key in parameters}


class CalcFile(Model):
    def load(self, plan: Header) -> None:
        path, name = plan["file"], plan["factory"]
        sys.path.append(str(Path(path).parent))  # last, in case it is named after its package
        sys.path += filter(None, os.environ.get("RETORT_PYTHONPATH", "").split(os.pathsep))
        factory = runpy.run_path(path, run_name="calc_file").get(name)
        if not callable(factory):
            raise Refusal(f"{path} has no function {name}", SHAPE)
        self.calculator = factory(**self.arguments(factory, plan))
        if not hasattr(self.calculator, "get_forces"):
            kind = type(self.calculator).__name__
            raise Refusal(f"{name} of {path} returned {kind}, not an ASE calculator", SHAPE)
        self.has_hessian = hasattr(self.calculator, "get_hessian")
        # Calculators read the electrons from the atoms' info, or from these sums.
        n = len(self.numbers)
        self.atoms = self.atoms_at(np.zeros((n, 3)))
        self.atoms.arrays["initial_charges"] = np.eye(1, n)[0] * self.charge
        self.atoms.arrays["initial_magmoms"] = np.eye(1, n)[0] * (self.multiplicity - 1)

    def arguments(self, factory: Any, plan: Header) -> Header:
        spin = self.multiplicity
        usual = {"charge": self.charge, "spin": spin, "device": self.find_device(plan)}
        named = inspect.signature(factory).parameters
        given = keywords_of(factory, usual) | {
            k: spin for k in ("mult", "multiplicity") if k in named
        }
        for key, flag in (("model", "--backend-model"), ("precision", "--precision")):
            if plan[key] is None:
                continue
            if not keywords_of(factory, {key: None}):
                message = f"{plan['factory']} has no parameter `{key}`"
                raise Refusal(message, f"add one, or leave out {flag}", "usage")
            given[key] = plan[key]
        no_spin = spin != 1 and given.keys().isdisjoint(("spin", "mult", "multiplicity"))
        if no_spin or (self.charge and "charge" not in given):
            self.wire.warn(
                f"{plan['factory']} takes no charge or no spin, so its calculator must read them "
                "from the atoms"
            )
        return given

    def find_device(self, plan: Header) -> str:
        if not find_spec("torch"):
            return "cpu"
        from .torch_model import choose_device

        device, self.gpu = choose_device(plan)
        return device

    def predict(self, positions: Array) -> tuple[Array, Array]:
        energies, forces = np.empty(len(positions)), np.empty_like(positions)
        for i, x in enumerate(positions):
            self.atoms.positions = x
            # One calculation for each gradient that is counted, also at a repeated geometry. Forces
            # come first because they bring the energy with them.
            self.calculator.results = {}
            forces[i] = self.calculator.get_forces(self.atoms)
            energies[i] = self.calculator.get_potential_energy(self.atoms)
        return energies, forces

    def hessian(self, positions: Array) -> Array:
        self.atoms.positions = positions
        return np.asarray(self.calculator.get_hessian(self.atoms), dtype=np.float64)

    def close(self) -> None:
        """The user's code may have files to finish, so this worker exits in the ordinary way."""
