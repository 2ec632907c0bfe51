"""Retort's energy, for any model and level, as an ASE calculator."""

from __future__ import annotations

import tempfile
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from ase import Atoms
from ase.calculators.calculator import BaseCalculator, PropertyNotImplementedError
from ase.constraints import FixAtoms
from ase.geometry import find_mic
from ase.units import Hartree

from . import _words
from ._call import Progress
from ._engine import Array, Engine
from ._library import ANGSTROM_PER_BOHR
from .commands import CalculatorOptions, calculator_words
from .errors import RetortError, RetortWarning
from .results import CalculationSummary

if TYPE_CHECKING:
    from typing import Unpack

OWN_ATOMS = "start from the calculator's get_atoms()"
PATHS = ("parm", "ref_pdb", "model_pdb", "calc_file", "config", "backend_python", "dft_python")


class Calculator(BaseCalculator):
    """The ONIOM energy and forces of `mlmm sp`, in eV and eV/Å.

    `structure` is a file as for `mlmm sp -i`, or ASE's atoms. It and the options fix the model:
    the atoms, the QM region, the level and the embedding. Only the positions may change afterwards.
    The options are the flags of `mlmm sp` with underscores, which `CalculatorOptions` lists.
    `progress` is called with each line that the command would print.
    """

    implemented_properties = ["energy", "free_energy", "forces"]  # noqa: RUF012

    def __init__(
        self,
        structure: _words.Path | Atoms,
        *,
        progress: Progress | None = None,
        **options: Unpack[CalculatorOptions],
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._input = _cluster_of(structure) if isinstance(structure, Atoms) else None
        if self._input is not None and options.get("multiplicity") is None:
            n_unpaired = round(abs(self._input.get_initial_magnetic_moments().sum()))  # type: ignore[no-untyped-call]
            options["multiplicity"] = n_unpaired + 1 if n_unpaired else None
        # They are spelt once, since a restart may come in another working directory.
        given: dict[str, Any] = dict(options)
        given |= {key: Path(given[key]).absolute() for key in PATHS if given.get(key)}
        path = Path("" if isinstance(structure, Atoms) else structure).absolute()
        self._words = calculator_words(path, **given)
        self._progress = progress
        self._lock = threading.RLock()
        self._engine: Engine | None = None
        self._identity: tuple[str, bytes, bytes] | None = None
        self._started()

    def _start(self) -> Engine:
        if self._input is None:
            return Engine(self._words, self._progress)
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "atoms.xyz")
            self._input.write(path, format="xyz")  # type: ignore[no-untyped-call]
            return Engine([f"--input={path}", *self._words[1:]], self._progress)

    def _started(self) -> Engine:
        """It starts again after close(), an interrupt, a copy or a fork, but as the same model."""
        if self._engine and self._engine.is_alive:
            return self._engine
        engine = self._start()
        summary: CalculationSummary = engine.summary()
        found = summary["model_hash"], engine.movable.tobytes(), engine.input_positions.tobytes()
        if self._identity not in (None, found):
            raise RetortError("the calculator's files have changed", "make a new calculator")
        self._engine, self._identity, self._summary = engine, found, summary
        return engine

    def get_atoms(self) -> Atoms:
        """The input's atoms with this calculator, and with a constraint on those that are frozen.

        `arrays["qm_region"]` marks the QM atoms. Atoms that were given keep their own constraints,
        masses and other arrays.
        """
        with self._lock:
            engine = self._started()
        atoms: Atoms = Atoms(engine.numbers) if self._input is None else self._input.copy()  # type: ignore[no-untyped-call]
        atoms.positions, atoms.calc = engine.input_positions * ANGSTROM_PER_BOHR, self
        atoms.arrays["qm_region"] = engine.in_qm_region.copy()
        held = ~engine.movable | (engine.numbers == 0)
        if held.any():
            atoms.constraints = [*atoms.constraints, FixAtoms(mask=held)]  # type: ignore[no-untyped-call]
        return atoms

    def get_potential_energy(
        self, atoms: Atoms | None = None, force_consistent: bool = False
    ) -> float:
        """In eV. Without `atoms`, it is that of the last geometry, or else of the input."""
        return float(self.get_property("energy", atoms))

    def get_forces(self, atoms: Atoms | None = None) -> Array:
        """In eV/Å, before any constraint is applied."""
        forces: Array = self.get_property("forces", atoms)
        return forces

    def summary(self) -> CalculationSummary:
        """The level, the model's hash, the number of gradients, the last gap and the warnings."""
        with self._lock:
            if self._engine and self._engine.is_alive:
                self._summary = self._engine.summary()
            return self._summary

    def close(self) -> None:
        """Frees its memory and ends its workers, without waiting for the garbage collector."""
        with self._lock:
            self.summary()
            if self._engine:
                self._engine.close()

    def __enter__(self) -> Calculator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_engine": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.RLock())

    def _get_name(self) -> str:
        return "retort"

    # ASE's own cache copies and compares whole Atoms, which costs as much as a small gradient. So
    # only the bytes that an energy depends on are kept, and `atoms` is made from them on request.

    @property
    def atoms(self) -> Atoms | None:
        if self._last is None:
            return None
        positions, numbers = self._last
        return Atoms(np.frombuffer(numbers, int), np.frombuffer(positions).reshape(-1, 3))

    @atoms.setter
    def atoms(self, atoms: Atoms | None) -> None:
        self._last = None if atoms is None else _bytes_of(atoms)
        self.results: dict[str, Any] = {}

    def check_state(self, atoms: Atoms, tol: float = 0) -> list[str]:
        return [] if _bytes_of(atoms) == self._last else ["positions"]

    def get_property(
        self, name: str, atoms: Atoms | None = None, allow_calculation: bool = True
    ) -> Any:
        """Threads that share a calculator, as the images of a band may, take turns."""
        if name not in self.implemented_properties:
            raise PropertyNotImplementedError(f"Retort's calculator gives no {name}")
        with self._lock:
            if atoms is None:
                atoms = self.atoms or self.get_atoms()
            given = _bytes_of(atoms)
            if not self.results or given != self._last:
                if not allow_calculation:
                    return None
                self._evaluate(atoms, given)
            return self.results[name].copy() if name == "forces" else self.results[name]

    def calculate(
        self, atoms: Atoms, properties: Sequence[str] = (), system_changes: Sequence[str] = ()
    ) -> None:
        with self._lock:
            self._evaluate(atoms, _bytes_of(atoms))

    def _evaluate(self, atoms: Atoms, given: tuple[bytes, bytes]) -> None:
        engine = self._started()
        if given[1] != engine.numbers.tobytes():
            _refuse_atoms(atoms, engine)
        if True in atoms.pbc.tolist():
            _check_images(atoms, engine)
        self.results = {}
        np.divide(atoms.positions, ANGSTROM_PER_BOHR, engine.positions)
        energy = engine.evaluate() * Hartree
        forces = engine.gradient * (-Hartree / ANGSTROM_PER_BOHR)
        self._last = given
        self.results = {"energy": energy, "free_energy": energy, "forces": forces}


def _cluster_of(atoms: Atoms) -> Atoms:
    if atoms.pbc.any():
        raise RetortError(
            "the atoms are periodic, so their molecules may be split across the cell's faces",
            "give their file instead, or set pbc to False if the molecules are whole",
        )
    copy: Atoms = atoms.copy()  # type: ignore[no-untyped-call]
    return copy


def _bytes_of(atoms: Atoms) -> tuple[bytes, bytes]:
    positions, numbers = atoms.arrays["positions"], atoms.arrays["numbers"]
    return np.asarray(positions, float).tobytes(), np.asarray(numbers, int).tobytes()


def _refuse_atoms(atoms: Atoms, engine: Engine) -> NoReturn:
    given, own = atoms.numbers, engine.numbers
    if len(given) != len(own):
        raise RetortError(f"{len(given)} atoms were given to a model of {len(own)}", OWN_ATOMS)
    i = (given != own).argmax()
    message = f"atoms[{i}] has the atomic number {given[i]}, but {own[i]} in the model"
    raise RetortError(message, OWN_ATOMS)


def _check_images(atoms: Atoms, engine: Engine) -> None:
    """ASE reads a PDB file's box, but does not make its molecules whole as Retort does."""
    shifts = atoms.positions - engine.input_positions * ANGSTROM_PER_BOHR
    nearest, _ = find_mic(shifts, atoms.cell, atoms.pbc)  # type: ignore[no-untyped-call]
    if not np.allclose(shifts, nearest, atol=1e-6):
        raise RetortError("some atoms are in other periodic images than the model's", OWN_ATOMS)
    warnings.warn("Retort has no periodic boundaries, and ignores the cell", RetortWarning, 2)
