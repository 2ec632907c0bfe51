"""The worker, through --calc-file and --mm-backend openmm."""

import importlib.util
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import parmed
import pytest
from backend_support import slope_errors, symbols_in
from support import (
    BIN,
    DATA,
    PROJECT,
    eventually,
    is_alive,
    mlmm,
    need,
    needs_shared,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
)

GFN2 = PROJECT / "bench" / "gfn2_calculator.py"
# Springs between all pairs, at rest at 1.3 Å. Each load and each call leaves its process's id.
SPRINGS = """
import os, signal, time
import numpy as np
from ase.calculators.calculator import Calculator

def note(name):
    with open(name, "a") as file:
        print(os.getpid(), file=file)

class Springs(Calculator):
    implemented_properties = ["energy", "forces"]

    def calculate(self, atoms, properties, changes):
        super().calculate(atoms, properties, changes)
        note("calls")
        d = atoms.positions[:, None] - atoms.positions
        r = np.linalg.norm(d, axis=2) + 1.3 * np.eye(len(d))
        energy, forces = ((r - 1.3) ** 2).sum(), -4 * ((1 - 1.3 / r)[..., None] * d).sum(axis=1)
        {trouble}
        self.results = dict(energy=energy, forces=forces)

    def get_hessian(self, atoms):
        d = atoms.positions[:, None] - atoms.positions
        r = (np.linalg.norm(d, axis=2) + np.eye(len(d)))[..., None, None]
        blocks = -4 * ((1 - 1.3 / r) * np.eye(3) + 1.3 * d[..., None] * d[..., None, :] / r**3)
        blocks[range(len(d)), range(len(d))] -= blocks.sum(axis=1)
        return blocks.transpose(0, 2, 1, 3)

def get_calculator({parameters}):
    note("loads")
    print("loading", locals())
    return Springs()
"""


def springs(trouble="pass", parameters="charge, spin"):
    Path("springs.py").write_text(SPRINGS.format(trouble=trouble, parameters=parameters))
    return ["--calc-file", "springs.py"]


def noted(name):
    return [int(pid) for pid in Path(name).read_text().split()] if Path(name).exists() else []


@pytest.fixture
def gfn2_file(monkeypatch):
    need(importlib.util.find_spec("tblite"), "tblite's Python package")
    monkeypatch.setenv("GFN2_CALLS", "calls")
    return ["--calc-file", GFN2]


@pytest.mark.parametrize("electrons", ["-q 0", "-q 1 -m 2 --no-spin-polarisation"])
def test_a_gfn2_calculator_gives_the_built_in_energy(peptide, gfn2_file, electrons):
    words = [*peptide.args, *electrons.split()]
    built_in = summary_of("sp", *words, out="built_in")
    summary = summary_of("sp", *words, *gfn2_file)
    assert summary["energy_terms"] == pytest.approx(built_in["energy_terms"], abs=1e-7)
    assert np.abs(np.load("out/forces.npy") - np.load("built_in/forces.npy")).max() < 1e-5
    assert (summary["backend"], summary["level"]) == (
        "custom",
        "ONIOM-EE(gfn2_calculator.py:Amber)",
    )


def test_the_calls_that_it_counts_are_those_reported(peptide, gfn2_file):
    summary = summary_of("opt", *peptide.args, *gfn2_file, out="custom")
    built_in = summary_of("sp", "-i", "custom/final_geometry.xyz", "--ref-pdb", *peptide.args[1:])
    assert summary["status"] == "converged"
    assert summary["n_gradient_calls"] == Path("calls").stat().st_size > 3
    assert summary["energy_hartree"] == pytest.approx(built_in["energy_au"], abs=1e-5)


def test_embedding_as_a_correction(peptide, gfn2_file):
    """On top of GFN2 itself it must come to embedded GFN2."""
    direct = summary_of("sp", *peptide.args, "--embedcharge", out="direct")
    corrected = summary_of("sp", *peptide.args, "--embedcharge", *gfn2_file)
    assert corrected["energy_terms"] == pytest.approx(direct["energy_terms"], abs=2e-7)
    assert np.abs(np.load("out/forces.npy") - np.load("direct/forces.npy")).max() < 1e-5
    assert corrected["n_gradient_calls"] == Path("calls").stat().st_size == 1
    x, words = pdb_positions(peptide.pdb), [*peptide.args, "--embedcharge", *springs()]
    assert max(slope_errors(words, peptide.pdb, symbols_in(peptide.parm), x, [peptide.host])) < 2e-6


@pytest.mark.parametrize("workers", [1, 2])
def test_a_grid_loads_the_model_once_in_each_worker(water, workers, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    grid = ["-s", "[(1,2,1.0,1.4),(1,3,1.0,1.4)]", "--workers", workers]
    summary = summary_of("scan2d", "-i", water, "-q", 0, *springs(), *grid)
    assert len(set(noted("loads"))) == len(noted("loads")) == workers
    assert set(noted("calls")) == set(noted("loads"))
    assert summary["n_gradient_calls"] == len(noted("calls"))
    assert not any(map(is_alive, noted("loads")))


def test_what_the_function_is_given(water):
    words = ["sp", "-i", water, "-q", 1, "-m", 2, "-v", 3]
    told = mlmm(*words, *springs(parameters="mult, model, **more"), "--backend-model", "big").stderr
    assert "'mult': 2, 'model': 'big', 'more': {'charge': 1, 'spin': 2, 'device': 'cpu'}" in told
    assert "takes no charge" in mlmm(*words, *springs(parameters="")).stderr
    assert "`precision`" in refusal(*words, *springs(), "--precision", "fp32", code=2)
    assert "loading" not in str(mlmm(*words[:-2], *springs()))


@pytest.mark.parametrize(
    ("trouble", "said", "code"),
    [
        ("energy = float('nan')", "not finite", 3),
        ("forces[1, 2] = float('inf')", "not finite", 3),
        ("raise KeyError('no such element')", "KeyError: 'no such element'", 1),
        ("import absent_package", "absent_package", 1),
        ("print('the end'); os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL.*the end", 1),
        ("raise SystemExit(7)", "died.*status 7", 1),
    ],
)
def test_a_calculator_that_fails_later_ends_the_run(water, trouble, said, code):
    later = f"if len(open('calls').readlines()) > 1: {trouble}"
    summary = summary_of("opt", "-i", water, "-q", 0, *springs(later), code=code)
    assert summary["status"] == "error"
    assert re.search(said + ".*; recover: ", summary["error"])
    assert len(noted("calls")) == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("def other(): pass", "no function get_calculator"),
        ("def get_calculator(): return 3", "returned int"),
        ("def get_calculator(:", "SyntaxError"),
    ],
)
def test_a_file_that_makes_no_calculator(water, text, said):
    assert said in refusal("sp", "-i", water, "-q", 0, "--calc-file", write_lines("c.py", [text]))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--calc-file absent.py", "absent.py"),
        ("-b mace", "retort install-backend mace"),
        ("-b uma --backend-model absent.pt", "there is no file"),
        ("-b orb --backend-python /absent/python", "no program /absent/python"),
        (
            "-b aimnet2 --backend-python python3",
            "No module named 'torch'.*retort install-backend aimnet2",
        ),
    ],
)
def test_nothing_falls_back_to_another_level(water, words, said, monkeypatch):
    monkeypatch.setenv("RETORT_BACKENDS", "empty")
    assert re.search(said, refusal("sp", "-i", water, "-q", 0, *words.split()))
    assert not Path("result_sp/forces.npy").exists()


def test_a_dry_run_starts_no_worker(peptide):
    mlmm("opt", *peptide.args, *springs(), "--embedcharge", "--mm-backend", "openmm", "--dry-run")
    assert not noted("loads")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_worker_ends_with_the_run(water, number):
    words = ["opt", "-i", water, "-q", "0", *springs("time.sleep(600)")]
    run = subprocess.Popen([BIN / "mlmm", *words], stdout=subprocess.DEVNULL)
    (worker,) = eventually(lambda: noted("calls"))
    run.send_signal(number)
    assert run.wait(60) == (130 if number == signal.SIGINT else -number)
    eventually(lambda: not is_alive(worker))


def test_under_an_empty_environment(water):
    words = ["sp", "-i", water, "-q", "0", *springs()]
    assert subprocess.run([BIN / "mlmm", *words], env={}, check=False).returncode == 0


def test_a_profile_is_recomputed_with_the_calculator(water):
    mlmm("trj2fig", "-i", water, "-q", 0, *springs(), "-r", "none", "-o", "e.csv")
    energy = float(Path("e.csv").read_text().splitlines()[1].split(",")[1])
    assert energy == pytest.approx(
        summary_of("sp", "-i", water, "-q", 0, *springs())["energy_au"], abs=1e-7
    )


def compare_engines(*words):
    need(importlib.util.find_spec("openmm"), "OpenMM")
    ours = summary_of("sp", *words, out="ours")
    theirs = summary_of("sp", *words, "--mm-backend", "openmm")
    assert (ours["mm_backend"], theirs["mm_backend"]) == ("hessian_ff", "openmm")
    assert 0 < np.abs(np.load("out/forces.npy") - np.load("ours/forces.npy")).max() < 1e-6
    assert theirs["energy_au"] == pytest.approx(ours["energy_au"], abs=1e-6)


@pytest.mark.parametrize(
    "more", ["--no-cmap", "--embedcharge", "--model-indices 5-27 --allow-charge-mult-mismatch"]
)
def test_openmm_agrees_with_our_force_field(peptide, more):
    compare_engines(*peptide.args, *more.split())


def test_a_minimum_with_openmm(peptide):
    summary = summary_of("opt", *peptide.args, "--mm-backend", "openmm", out="opt")
    ours = summary_of("sp", *peptide.args, "-i", "opt/final_geometry.xyz", "--ref-pdb", peptide.pdb)
    assert summary["status"] == "converged"
    assert summary["energy_hartree"] == pytest.approx(ours["energy_au"], abs=1e-6)


@needs_shared
@pytest.mark.once
@pytest.mark.parametrize("name", ["ff14ipq.parm7", "znf_1264.prmtop", "peptide_with_tip4p.prmtop"])
def test_openmm_on_unusual_topologies(name):
    systems = json.loads((DATA / "amber/energies.json").read_text())["systems"]
    system = next(s for s in systems if s["topology"].endswith(name))
    words = ["-i", DATA / system["coordinates"], "--parm", DATA / system["topology"], "-q", 0]
    first_residue = parmed.load_file(str(DATA / system["topology"])).residues[0]
    compare_engines(
        *words, "--model-indices", f"1-{len(first_residue)}", "--allow-charge-mult-mismatch"
    )


@needs_shared
@pytest.mark.once
def test_openmm_on_the_mutase_with_its_solvent_cap():
    mutase = DATA / "chorismate_mutase"
    compare_engines("-i", mutase / "site_layered.pdb", "--parm", mutase / "wt.sp20.top", "-q", -1)


@pytest.mark.parametrize("method", ["scaled", "fixed"])
def test_an_analytic_hessian_passes_through_link_atoms(peptide, method):
    words = [*peptide.args, *springs(), "--link-atom-method", method, "--hess", "--no-embedcharge"]
    summary = summary_of("sp", *words, "--hessian-calc-mode", "Analytical", out="analytic")
    assert summary["n_gradient_calls"] == len(noted("calls")) <= 2
    Path("calls").unlink()
    summary = summary_of("sp", *words, "--workers", 2)
    assert summary["n_gradient_calls"] == len(noted("calls")) == 1 + 6 * (len(peptide.model) + 1)
    assert len(set(noted("calls"))) == 2
    assert np.abs(np.load("analytic/hessian.npy") - np.load("out/hessian.npy")).max() < 2e-6


def test_a_level_without_an_analytic_hessian_says_so(water, gfn2_file):
    words = ["-i", water, "-q", 0, *gfn2_file, "--hess", "--hessian-calc-mode", "Analytical"]
    summary = summary_of("sp", *words)
    assert "no analytic Hessian" in summary["warnings"][0]


@pytest.mark.once
def test_all_keeps_one_worker_through_its_stages(gfn2_file):
    need(importlib.util.find_spec("pyscf"), "PySCF")
    guess = write_xyz("ts.xyz", "CNH", [(0, 0, 0), (1.19, 0, 0), (0.2, 1.15, 0)])
    counting = write_lines("counting.py", [GFN2.read_text(), "print('.', file=open('loads', 'a'))"])
    words = ["--calc-file", counting, "--dft", "--dft-func-basis", "hf/sto-3g", "-o", "out"]
    mlmm("all", "-i", guess, "-q", 0, "--tsopt", "--thermo", *words)
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["status"], Path("loads").read_text()) == ("success", ".\n")
    assert summary["n_gradient_calls"] == Path("calls").stat().st_size
    (segment,) = summary["post_segments"]
    words = [
        "-i",
        "out/segments/seg_01/ts/final_geometry.xyz",
        "-q",
        0,
        "--func-basis",
        "hf/sto-3g",
    ]
    alone = summary_of("dft", *words, out="alone")["energy_hartree"]
    assert segment["dft"]["energies_au"][1] == pytest.approx(alone, abs=1e-7)


def test_a_file_whose_name_is_not_utf8_reaches_the_worker(water):
    flag, script = springs()
    latin1 = os.fsdecode(b"caf\xe9.py")
    expected = summary_of("sp", "-i", water, "-q", 0, flag, script)["energy_au"]
    Path(script).rename(latin1)
    summary = summary_of("sp", "-i", water, "-q", 0, flag, latin1, out="other")
    assert summary["energy_au"] == expected and summary["level"] == "caf\ufffd.py"
