"""`all --refine` and `pmf --refine` against the upper level used directly."""

import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pytest
from molecules import molecule, read_json
from support import BIN, mlmm, need, refusal, summary_of, write_xyz, xyz_positions

STATES = ("reactant", "ts", "product")
# xTB by way of `mlmm sp`, with an energy that the environment can shift.
CALCULATOR = """
import json, os, random, subprocess
import numpy as np
from ase.calculators.calculator import Calculator
from ase.units import Bohr, Hartree

class Shifted(Calculator):
    implemented_properties = ("energy", "forces")

    def calculate(self, atoms, *_):
        self.atoms = atoms.copy()
        atoms.write("asked.xyz")
        words = "sp -i asked.xyz -q 0 -b gfn1 -o asked --out-json --no-resume".split()
        subprocess.run([os.environ["TEST_MLMM"], *words], check=True)
        energy = json.load(open("asked/summary.json"))["energy_au"]
        energy += random.gauss(float(os.environ["SHIFT"]), float(os.environ["NOISE"]))
        forces = np.load("asked/forces.npy")
        self.results = {"energy": energy * Hartree, "forces": forces * Hartree / Bohr}

def get_calculator():
    random.seed(0)
    return Shifted()
"""


def calculator(monkeypatch, shift=0, noise=0):
    Path("upper.py").write_text(CALCULATOR)
    for name, value in {"TEST_MLMM": BIN / "mlmm", "SHIFT": shift, "NOISE": noise}.items():
        monkeypatch.setenv(name, str(value))
    return ["--refine", "upper.py"]


def pipeline(*words, out="out", code=0):
    mlmm("all", "-o", out, *words, code=code)
    return read_json(out, "summary.json")


def isomers():
    return ["-i", molecule("hcn"), molecule("hnc"), "-q", 0, "--max-nodes", 8]


def forces_at_states(summary, *model):
    """By single points at the upper level, whose energies must be those of the summary."""
    refined = summary["post_segments"][0]["refined"]
    for name, energy in zip(STATES, refined["energies_au"], strict=True):
        path = f"out/segments/seg_01/refined/{name}.xyz"
        found = summary_of("sp", "-i", path, *model, out=name)["energy_au"]
        assert found == pytest.approx(energy, abs=1e-6)
        yield np.load(f"{name}/forces.npy")


def test_the_refined_step_is_that_of_the_upper_level():
    summary = pipeline(*isomers(), "--thermo", "--refine", "GFN1")
    (direct,) = pipeline(*isomers(), "--tsopt", "--thermo", "-b", "gfn1", out="d")["post_segments"]
    (step,) = summary["post_segments"]
    refined = step["refined"]
    assert abs(step["mlip"]["barrier_kcal"] - direct["mlip"]["barrier_kcal"]) > 1
    for key in ("barrier_kcal", "delta_kcal"):
        assert refined[key] == pytest.approx(direct["mlip"][key], abs=0.02)
        assert step["gibbs_refined"][key] == pytest.approx(direct["gibbs_mlip"][key], abs=0.3)
    assert refined["imaginary_frequencies_cm"] == pytest.approx(
        direct["ts_imag"]["frequencies_cm"], rel=0.05
    )
    assert all(abs(f).max() < 3e-4 for f in forces_at_states(summary, "-q", 0, "-b", "gfn1"))
    assert refined["n_gradient_calls"] == summary["upper_level"]["n_gradient_calls"] <= 30
    assert summary["rate_limiting_step"]["level"] == refined["level"] == "GFN1-xTB"
    assert summary["rate_limiting_step"]["barrier_kcal"] == step["gibbs_refined"]["barrier_kcal"]
    assert summary["level"] == "GFN2-xTB" and "at GFN1-xTB" in summary["verdict"]
    assert Path(refined["irc_traj"]).exists() and Path(summary["image"]).exists()


def test_a_budget_ends_it_and_later_runs_reuse_the_points():
    words = [*isomers(), "--refine", "gfn1"]
    short = pipeline(*words, "--refine-max-gradients", 4, code=4)
    states = short["post_segments"][0]["refined"]["states"]
    assert short["status"] == "partial" and "budget ended after 4 gradients" in short["verdict"]
    assert short["upper_level"]["n_gradient_calls"] == 4 and not states["P"]["converged"]
    whole = pipeline(*words)
    assert whole["upper_level"]["n_reused_points"] == 4 and "earlier_run" not in whole
    again = pipeline(*words, out="elsewhere")
    assert again["upper_level"]["n_gradient_calls"] == 0
    assert again["rate_limiting_step"] == pytest.approx(whole["rate_limiting_step"], abs=1e-4)
    other = pipeline(*words, "--refine-dir", "kept", "--refine-max-gradients", 3, code=4)
    assert other["upper_level"]["n_reused_points"] == 0
    damaged = next(Path(other["upper_level"]["training_dir"]).iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-8])
    assert damaged.name in refusal("all", "-o", "out", *words, "--refine-dir", "kept")


@pytest.mark.once
def test_to_dft():
    need(importlib.util.find_spec("pyscf"), "PySCF")
    level = ["--refine", "hf/sto-3g", "--dft-grid-level", 0]
    summary = pipeline("-i", molecule("hcn_top"), "-q", 0, *level)
    model = ["-q", 0, "-b", "dft", "--func-basis", "hf/sto-3g", "--dft-grid-level", 0]
    assert all(abs(f).max() < 3e-4 for f in forces_at_states(summary, *model))
    assert summary["rate_limiting_step"]["level"] == "hf/sto-3g"


@pytest.mark.once
def test_a_calculator_that_has_changed_is_not_mixed_with_its_old_points(monkeypatch):
    words = ["-i", molecule("hcn_top"), "-q", 0, *calculator(monkeypatch)]
    summary = pipeline(*words)
    assert all(abs(f).max() < 3e-4 for f in forces_at_states(summary, "-q", 0, "-b", "gfn1"))
    calculator(monkeypatch, shift=0.001)
    for budget in (0, 200):
        said = refusal("all", "-o", "out", *words, "--refine-max-gradients", budget, code=2)
        assert "has changed by 1.0e-03" in said


@pytest.mark.once
def test_nor_is_a_lower_level_that_has_changed(monkeypatch):
    calculator(monkeypatch)
    words = ["-i", molecule("hcn_top"), "-q", 0, "--calc-file", "upper.py", "--refine", "gfn2"]
    pipeline(*words, "--refine-max-gradients", 3, code=4)
    calculator(monkeypatch, shift=0.001)
    assert "has changed by 1.0e-03" in refusal("all", "-o", "again", *words, code=2)


def test_a_copy_that_was_moved_is_refined_where_it_lies():
    start = molecule("hcn_top")
    pipeline("-i", start, "-q", 0, "--refine", "gfn1")
    moved = write_xyz("moved.xyz", "CNH", np.add(xyz_positions(start), (5, 0, 0)))
    pipeline("-i", moved, "-q", 0, "--refine", "gfn1", out="moved")
    refined = xyz_positions("moved/segments/seg_01/refined/ts.xyz")
    assert abs(refined - xyz_positions(moved)).max() < 0.5


@pytest.mark.once
def test_points_of_another_basis_file_or_tolerance_are_not_reused():
    need(importlib.util.find_spec("pyscf"), "PySCF")
    bases = Path(importlib.util.find_spec("pyscf").origin).parent / "gto" / "basis"
    words = ["-i", molecule("hcn_top"), "-q", 0, "--dft-grid-level", 0, "--refine-max-gradients", 0]
    folders = set()
    for basis, tolerance in (("sto-3g", 1e-9), ("sto-6g", 1e-9), ("sto-6g", 1e-3)):
        shutil.copy(bases / f"{basis}.dat", "own.nw")
        summary = pipeline(*words, "--refine", "hf/own.nw", "--scf-tol", tolerance, code=4)
        folders.add(summary["upper_level"]["training_dir"])
    assert len(folders) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--refine", "b3lyp"], "'b3lyp' names no level"),
        (["--refine", "gfn2"], "GFN2-xTB cannot be the lower level"),
        (["--refine", "b3lyp/"], "not a functional and a basis"),
        (["--refine", "absent.py"], "there is no file"),
        (["--refine", "gfn1", "--skip-final-freq"], "verified transition state"),
        (["--refine", "gfn1", "--backend-model", "x"], "takes no --backend-model"),
    ],
)
def test_refusals(words, message):
    assert message in refusal("all", *isomers(), *words, code=(1, 2))
    assert not Path("training_points").exists()


def test_check_gives_the_cost(peptide):
    words = [*peptide.args, "--refine", "gfn1", "--refine-max-gradients", 7]
    assert "Expect 7 for each step that is refined" in mlmm("check", *words).stdout


def peroxide():
    x = [(0.9, 0.9, 0.3), (0, 0.7, 0), (0, -0.7, 0), (-0.3, -0.9, 0.9)]
    scan = [
        "-s",
        "[(1,2,3,4,110,-110)]",
        "--window-time-ps",
        1,
        "--replicas",
        2,
        "--target-error",
        0.4,
    ]
    return ["-i", write_xyz("peroxide.xyz", "HOOH", x), "-q", 0, *scan]


@pytest.mark.once
def test_a_refined_profile_is_that_of_the_upper_level_and_resumes_on_the_same_surface():
    summary = summary_of("pmf", *peroxide(), "--refine", "gfn1")
    direct = summary_of("pmf", *peroxide(), "-b", "gfn1", out="direct")
    error = np.hypot(summary["barrier_error_kcal"], direct["barrier_error_kcal"])
    assert summary["barrier_kcal"] == pytest.approx(direct["barrier_kcal"], abs=3.5 * error)
    refined = summary["refined"]
    assert refined["barrier_kcal"] == summary["barrier_kcal"] and refined["level"] == "GFN1-xTB"
    assert summary["barrier_level"] == "GFN2-xTB corrected to GFN1-xTB"
    assert refined["n_gradient_calls"] <= 200 and refined["test"]["rms_kcal"] < 0.3
    again = summary_of("pmf", *peroxide(), "--refine", "gfn1")
    assert again["refined"] == refined | {"n_gradient_calls": 0}


@pytest.mark.once
def test_a_correction_that_fails_its_test_makes_the_profile_partial(monkeypatch):
    words = [*peroxide(), *calculator(monkeypatch, noise=0.005), "--refine-max-gradients", 24]
    summary = summary_of("pmf", *words, "--window-time-ps", 1, "--max-time-ps", 1, code=4)
    assert summary["status"] == "partial" and summary["refined"]["n_gradient_calls"] <= 24
    assert not {check["name"]: check["passed"] for check in summary["checks"]}["correction"]
    assert summary["barrier_error_kcal"] >= summary["refined"]["test"]["barrier_error_kcal"] > 1
