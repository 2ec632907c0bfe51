"""retort.Calculator, under ASE's own algorithms and against the command line."""

import copy
import gc
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pytest
import retort
from ase.constraints import FixAtoms
from ase.mep import NEB
from ase.optimize import BFGS, FIRE, LBFGS
from ase.units import Hartree
from molecules import HCN_SADDLE, molecule, relaxed
from support import BOHR, eventually, is_alive, summary_of

pytestmark = pytest.mark.once

# It notes its process, and hangs on request.
LENNARD_JONES = """
import os, pathlib, time
from ase.calculators.lj import LennardJones

class Slow(LennardJones):
    def calculate(self, *args):
        if os.path.exists("hang"):
            os.rename("hang", "hanging")
            time.sleep(600)
        super().calculate(*args)

def get_calculator():
    pathlib.Path("pid").write_text(str(os.getpid()))
    return Slow(sigma=0.9)
"""


def assert_equals_sp(atoms, *words):
    summary = summary_of("sp", *words)
    forces = atoms.get_forces(apply_constraint=False) / Hartree * BOHR
    assert atoms.get_potential_energy() / Hartree == pytest.approx(summary["energy_au"], abs=1e-9)
    assert forces == pytest.approx(np.load("out/forces.npy"), abs=2e-6)
    assert atoms.calc.summary()["model_hash"] == summary["model_hash"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, []),
        ({"embedcharge": False, "backend": "gfn1"}, ["--no-embedcharge", "-b", "gfn1"]),
        ({"calc_file": "lj.py"}, ["--calc-file", "lj.py"]),
    ],
)
def test_it_equals_the_command_line(peptide, options, words):
    Path("lj.py").write_text(LENNARD_JONES)
    atoms = retort.Calculator(peptide.pdb, parm=peptide.parm, charge=0, **options).get_atoms()
    assert np.flatnonzero(atoms.arrays["qm_region"]).tolist() == peptide.model
    assert_equals_sp(atoms, *peptide.args, *words)
    atoms.positions += np.random.default_rng(0).normal(0, 0.02, (len(atoms), 3))
    atoms.write("moved.xyz", format="xyz")
    assert_equals_sp(atoms, "-i", "moved.xyz", "--ref-pdb", *peptide.args[1:], *words)


def test_dft_equals_the_command_line(water):
    with retort.Calculator(water, charge=0, backend="dft", func_basis="hf/sto-3g") as calculator:
        words = ["-i", water, "-q", 0, "-b", "dft", "--func-basis", "hf/sto-3g"]
        assert_equals_sp(calculator.get_atoms(), *words)


@pytest.mark.parametrize("seed", range(3))
def test_without_frozen_forces_the_energy_is_the_same_wherever_they_move(peptide, seed):
    whole, fast = (
        retort.Calculator(peptide.pdb, parm=peptide.parm, charge=0, frozen_forces=wanted)
        for wanted in (True, False)
    )
    atoms = whole.get_atoms()
    frozen = atoms.constraints[0].index
    fast.get_forces(atoms)
    atoms.positions += np.random.default_rng(seed).normal(0, 0.03, (len(atoms), 3))
    assert fast.get_potential_energy(atoms) == pytest.approx(atoms.get_potential_energy(), abs=1e-6)
    assert fast.get_forces(atoms) == pytest.approx(atoms.get_forces(), abs=1e-4)
    assert whole.get_forces()[frozen].all() and not fast.get_forces()[frozen].any()


def test_ases_optimiser_finds_the_same_minimum():
    atoms = ase.io.read(molecule("formaldehyde"))
    atoms.calc = retort.Calculator(atoms, charge=0)
    optimiser = BFGS(atoms, trajectory="search.traj", logfile=None)
    assert optimiser.run(fmax=1e-3)
    ours = summary_of("opt", "-i", molecule("formaldehyde"), "-q", 0, "--thresh", "gau_tight")
    found = ase.io.read("search.traj").get_potential_energy() / Hartree
    assert found == pytest.approx(ours["energy_hartree"], abs=1e-7)
    assert atoms.calc.summary()["n_gradient_calls"] == optimiser.nsteps + 1


def test_ases_optimiser_leaves_the_frozen_layer(peptide):
    atoms = retort.Calculator(peptide.pdb, parm=peptide.parm, charge=0).get_atoms()
    start, energy = atoms.positions.copy(), atoms.get_potential_energy()
    LBFGS(atoms, logfile=None).run(steps=10)
    moved = (atoms.positions != start).any(axis=1)
    assert atoms.get_potential_energy() < energy - 0.1
    assert np.flatnonzero(~moved).tolist() == atoms.constraints[0].index.tolist()


@pytest.mark.parametrize("shared", [False, True])
def test_ases_nudged_elastic_band_climbs_to_the_transition_state(shared):
    first, last = (ase.io.read(relaxed(name), format="xyz") for name in ("hcn", "hnc"))
    images = [first, *(first.copy() for _ in range(5)), last]
    for image, angle in zip(images[1:-1], np.linspace(np.pi, 0, 7)[1:-1], strict=True):
        image.positions[2] = 0.57 + 1.6 * np.cos(angle), 1.15 * np.sin(angle), 0
    calculator = retort.Calculator(first, charge=0)
    for image in images:
        image.calc = calculator if shared else copy.deepcopy(calculator)
    band = NEB(images, climb=True, method="improvedtangent", allow_shared_calculator=shared)
    assert FIRE(band, logfile=None).run(fmax=0.02, steps=500)
    highest = max(image.get_potential_energy() for image in images) / Hartree
    assert highest == pytest.approx(HCN_SADDLE, abs=1e-5)


def test_other_atoms_are_refused_and_leave_no_stale_result(water):
    calculator = retort.Calculator(water, charge=0)
    atoms = calculator.get_atoms()
    energy = atoms.get_potential_energy()
    lost, fused, wrapped = atoms.copy(), atoms.copy(), atoms.copy()
    lost.positions[1, 2] = np.nan
    fused.positions[2] = fused.positions[1]
    wrapped.cell, wrapped.pbc = [9, 9, 9], True
    wrapped.wrap()
    for other, complaint in [
        (atoms[:2], "2 atoms were given to a model of 3"),
        (atoms[[1, 0, 2]], r"atoms\[0\] has the atomic number 1"),
        (lost, "position of atom 2 is not finite"),
        (fused, "recover"),
        (wrapped, "other periodic images"),
    ]:
        for _ in range(2):
            with pytest.raises(retort.RetortError, match=complaint):
                calculator.get_potential_energy(other)
    assert atoms.get_potential_energy() == pytest.approx(energy, abs=1e-7)


def test_a_bad_model_is_refused_and_a_doubtful_one_warned_of(water):
    with pytest.raises(retort.RetortError, match="multiplicity") as refusal:
        retort.Calculator(water, charge=1)
    assert refusal.value.hint
    with pytest.raises(TypeError, match="out_dir"):
        retort.Calculator(water, charge=0, out_dir="x")
    with pytest.warns(retort.RetortWarning, match="HOMO-LUMO gap"):
        retort.Calculator(ase.Atoms("H2", [(0, 0, 0), (6, 0, 0)]), charge=0).get_forces()


def test_a_copy_is_the_same_model_or_fails(water):
    calculator = retort.Calculator(water, charge=0)
    kept = pickle.dumps(calculator)
    assert pickle.loads(kept).get_potential_energy() == calculator.get_potential_energy()
    water.write_text(water.read_text().replace("O ", "S "))
    with pytest.raises(retort.RetortError, match="files have changed"):
        pickle.loads(kept).get_potential_energy()


def test_a_restart_has_the_same_frozen_atoms_wherever_it_comes(peptide, monkeypatch):
    Path("own.pdb").write_text(Path(peptide.pdb).read_text())
    options = {"parm": os.path.relpath(peptide.parm), "charge": 0}
    with retort.Calculator("own.pdb", **options, freeze_atoms=iter(peptide.model[:1])) as first:
        frozen = first.get_atoms().constraints[0].index.tolist()
        first.get_forces()
    assert first.summary()["n_gradient_calls"] == 1
    own = Path("own.pdb").absolute()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert copy.deepcopy(first).get_atoms().constraints[0].index.tolist() == frozen
    own.write_text(own.read_text().replace(" 20.00", " 10.00"))
    with pytest.raises(retort.RetortError, match="files have changed"):
        first.get_atoms()


def test_given_atoms_keep_their_constraints_and_spin_and_must_be_whole():
    atoms = ase.build.molecule("CH2_s3B1d")
    atoms.set_constraint(FixAtoms([0]))
    atoms.set_masses([12, 2, 2])
    own = retort.Calculator(atoms, charge=0).get_atoms()
    assert own.calc.summary()["spin"] == 3 and own.get_masses().tolist() == [12, 2, 2]
    assert own.get_forces().any() and not own.get_forces()[0].any()
    atoms.cell, atoms.pbc = [9, 9, 9], True
    with pytest.raises(retort.RetortError, match="periodic"):
        retort.Calculator(atoms, charge=0)


def test_an_option_without_effect_and_a_gap_that_closes_later_are_told(peptide):
    with pytest.raises(retort.RetortError, match="model-indices"):
        retort.Calculator(peptide.pdb, parm=peptide.parm, charge=0, model_indices=[])
    with pytest.warns(retort.RetortWarning, match="--backend has no effect"):
        retort.Calculator(peptide.pdb, parm=peptide.parm, mm_only=True, backend="gfn1")
    atoms = retort.Calculator(ase.Atoms("H2", [(0, 0, 0), (0.74, 0, 0)]), charge=0).get_atoms()
    atoms.get_forces()
    atoms.positions[1, 0] = 6
    with pytest.warns(retort.RetortWarning, match="HOMO-LUMO gap"):
        atoms.get_forces()


@pytest.mark.filterwarnings("ignore::retort.RetortWarning")
def test_calculators_work_side_by_side(peptide):
    def energies(charge):
        options = {"parm": peptide.parm, "charge": charge, "multiplicity": 1 + charge % 2}
        atoms = retort.Calculator(peptide.pdb, **options).get_atoms()
        found = []
        for seed in range(8):
            atoms.rattle(0.005, seed)
            found.append(atoms.get_potential_energy())
        return found

    with ThreadPoolExecutor(3) as pool:
        assert np.allclose(
            list(pool.map(energies, range(3))), list(map(energies, range(3))), 0, 1e-7
        )


def test_a_worker_outlives_its_makers_thread_and_ctrl_c_but_not_its_calculator(water):
    Path("lj.py").write_text(LENNARD_JONES)
    with ThreadPoolExecutor(1) as pool:
        atoms = (
            pool.submit(retort.Calculator, water, charge=0, calc_file="lj.py").result().get_atoms()
        )
    del pool
    first = int(Path("pid").read_text())
    Path("hang").touch()

    def press_ctrl_c():
        eventually(Path("hanging").exists)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        atoms.get_forces()
    assert not is_alive(first)
    assert atoms.get_forces().any()
    second = int(Path("pid").read_text())
    assert is_alive(second)
    del atoms
    gc.collect()
    eventually(lambda: not is_alive(second))
