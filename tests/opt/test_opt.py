"""Minimisation. What it reports is checked by a separate single point."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import (
    BIN,
    b_factors,
    mlmm,
    pdb_positions,
    summary_of,
    write_lines,
    write_xyz,
    xyz_positions,
)


def distance(i, j):
    x = xyz_positions("out/final_geometry.xyz")
    return np.linalg.norm(x[i] - x[j])


@pytest.mark.parametrize(
    "words",
    [
        "",
        "--opt-mode hess",
        "--coord-type cart",
        "--link-atom-method fixed",
        "--thresh gau_tight",
        "--thresh baker",
        "--no-microiter",
        "--opt-mode rfo --no-microiter",
        "--movable-cutoff 0",
    ],
)
def test_it_reaches_a_true_minimum(peptide, words):
    summary = summary_of("opt", *peptide.args, *words.split())
    assert (
        summary["status"] == "converged" and summary["n_gradient_calls"] == summary["n_opt_cycles"]
    )
    assert (summary["n_microiterations"] == 0) == ("--no-microiter" in words)
    assert (
        summary["n_gradient_calls"] < (150 if "cart" in words else 60) or "--no-microiter" in words
    )
    point = summary_of(
        "sp",
        *peptide.args,
        "-i",
        "out/final_geometry.xyz",
        "--ref-pdb",
        "out/final_geometry.pdb",
        "--link-atom-method",
        summary["link_atom_method"],
        out="check",
    )
    frozen = b_factors("out/final_geometry.pdb") == 20
    largest = np.abs(np.load("check/forces.npy")[~frozen]).max()
    assert point["energy_au"] == pytest.approx(summary["energy_hartree"], abs=1e-8)
    assert largest == pytest.approx(summary["final_max_force"], abs=1e-6)
    assert all(
        summary[f"final_{k.removesuffix('_thresh')}"] <= limit
        for k, limit in summary["convergence_thresholds"].items()
    )
    assert (
        np.abs(xyz_positions("out/final_geometry.xyz") - pdb_positions(peptide.pdb))[frozen].max()
        < 1e-9
    )


def test_a_search_from_a_minimum_stays_there(peptide):
    first = summary_of("opt", *peptide.args, "--thresh", "baker", out="first")
    start = ["-i", "first/final_geometry.xyz", "--ref-pdb", "first/final_geometry.pdb"]
    again = summary_of("opt", *peptide.args, *start)
    assert again["n_opt_cycles"] <= 4
    assert again["energy_hartree"] == pytest.approx(first["energy_hartree"], abs=2e-6)


def test_small_molecules(water):
    # GFN2-xTB's water, as xtb's own optimiser finds it.
    assert summary_of("opt", "-i", water, "-q", 0)["energy_hartree"] == pytest.approx(
        -5.0705444, abs=2e-7
    )
    assert not Path("out/final_geometry.pdb").exists()
    write_xyz("co2.xyz", "OCO", [(-1.2, 0.3, 0), (0, 0, 0), (1.1, 0.2, 0)])
    assert summary_of("opt", "-i", "co2.xyz", "-q", 0, "--thresh", "gau_tight")["n_opt_cycles"] < 15
    assert distance(0, 2) == pytest.approx(2 * distance(0, 1), abs=1e-4)


def test_restraints(peptide):
    start = pdb_positions(peptide.pdb)
    carbon, oxygen, hydrogen = peptide.model[0], peptide.model[3], peptide.model[4]
    summary = summary_of(
        "opt",
        *peptide.args,
        "--dist-freeze",
        f"[('SER,2,CB', \"og/ser/2\", 1.6), ({carbon + 1}, {hydrogen + 1})]",
        "--bias-k",
        3000,
    )
    strains = [
        distance(carbon, oxygen) - 1.6,
        distance(carbon, hydrogen) - np.linalg.norm(start[carbon] - start[hydrogen]),
    ]
    assert summary["status"] == "converged" and np.abs(strains).max() < 2e-3
    assert summary["restraint_energy_hartree"] == pytest.approx(
        1500 * np.square(strains).sum() / 27.211386, rel=1e-4
    )
    point = summary_of(
        "sp", *peptide.args, "-i", "out/final_geometry.xyz", "--ref-pdb", peptide.pdb, out="check"
    )
    assert point["energy_au"] == pytest.approx(summary["energy_hartree"], abs=1e-8)


@pytest.mark.parametrize(
    "words",
    [
        ["--dist-freeze", "spec.yaml"],
        ["--dist-freeze", "(0,1,1.1)", "--zero-based", "--no-microiter"],
    ],
)
def test_other_ways_to_write_a_restraint(water, words):
    write_lines("spec.yaml", ["one_based: false", "constraints: [[0, 1, 1.1]]"])
    assert summary_of("opt", "-i", water, "-q", 0, *words)["status"] == "converged"
    assert distance(0, 1) == pytest.approx(1.1, abs=0.02)


def test_frozen_atoms_of_flag_and_yaml_are_united(water):
    write_lines("c.yaml", ["geom: {freeze_atoms: [1]}"])
    assert (
        summary_of("opt", "-i", water, "-q", 0, "--config", "c.yaml", "--freeze-atoms", 2)[
            "n_freeze_atoms"
        ]
        == 2
    )
    assert distance(0, 1) == pytest.approx(0.99, abs=1e-9)


def test_running_out_of_cycles_says_so_and_dumps(peptide):
    summary = summary_of("opt", *peptide.args, "--max-cycles", 3, "--dump", code=4)
    assert (summary["status"], summary["n_opt_cycles"]) == (
        "not_converged",
        3,
    ) and "not converged" in summary["warnings"][0]
    assert sorted(summary["files"].values()) == sorted(
        p.name for p in Path("out").iterdir() if p.suffix in (".xyz", ".pdb")
    )
    comments = (
        Path("out/optimization_trj.xyz").read_text().splitlines()[1 :: summary["n_atoms"] + 2]
    )
    assert len(comments) == 3 and float(comments[-1]) == pytest.approx(
        summary["energy_hartree"], abs=1e-9
    )
    assert Path("out/optimization.pdb").read_text().count("ENDMDL") == 3
    assert list(
        summary_of(
            "opt", *peptide.args, "--max-cycles", 1, "--no-convert-files", out="bare", code=4
        )["files"]
    ) == ["final_geometry_xyz"]


def test_never_plateau_and_print_every(water):
    never = ["-i", water, "-q", 0, "--thresh", "never", "--max-cycles", 25]
    rows = [
        s.split()[1]
        for s in mlmm("opt", *never, "--print-every", 10, code=4).stdout.splitlines()
        if s.startswith("cycle")
    ]
    assert rows == ["1", "10", "20", "25"]
    summary = summary_of("opt", *never, "--stop-plateau", "--stop-plateau-window", 5, code=4)
    assert (
        summary["status"] == "stalled" and summary["stop_reason"] and summary["n_opt_cycles"] < 12
    )


@pytest.mark.parametrize(
    ("mode", "yaml"), [("grad", "lbfgs: {max_step: 0.01}"), ("hess", "rfo: {trust_radius: 0.01}")]
)
def test_step_limits(water, mode, yaml):
    summary = summary_of(
        "opt",
        "-i",
        water,
        "-q",
        0,
        "--opt-mode",
        mode,
        "--max-cycles",
        1,
        "--config",
        write_lines("c.yaml", [yaml]),
        code=4,
    )
    assert 0.005 < summary["final_max_step"] <= 0.01


def test_a_step_of_zero_is_an_error(water):
    summary = summary_of(
        "opt",
        "-i",
        water,
        "-q",
        0,
        "--config",
        write_lines("c.yaml", ["opt: {min_step_norm: 1}"]),
        code=2,
    )
    assert summary["error_type"] == "ZeroStepLength" and Path("out/last_good_geometry.xyz").exists()


def test_mm_only(peptide):
    summary = summary_of("opt", "-i", peptide.pdb, "--parm", peptide.parm, "--mm-only")
    point = summary_of(
        "sp", *peptide.args, "-i", "out/final_geometry.xyz", "--ref-pdb", peptide.pdb, out="check"
    )
    assert (summary["status"], summary["level"], summary["n_gradient_calls"]) == (
        "converged",
        "Amber",
        0,
    )
    assert summary["energy_hartree"] == pytest.approx(point["energy_terms"]["real_mm"], abs=1e-8)


def test_a_proton_transfer_is_reported():
    # Ammonia takes the proton from hydronium.
    x = [
        (0, 0, 0),
        (1.02, 0, 0),
        (-0.35, 0.8, 0.4),
        (-0.35, -0.8, 0.4),
        (2.7, 0, 0),
        (3.05, 0.95, 0),
        (3.05, -0.47, 0.82),
        (3.05, -0.47, -0.82),
    ]
    warnings = "\n".join(
        summary_of("opt", "-i", write_xyz("pair.xyz", "OHHHNHHH", x), "-q", 1)["warnings"]
    )
    assert (
        "broke between atom 1 (O) and atom 2 (H)" in warnings
        and "formed between atom 2 (H) and atom 5 (N)" in warnings
    )


def test_an_interrupt_keeps_the_last_good_geometry(water):
    command = [
        BIN / "mlmm",
        "opt",
        "-i",
        water,
        "-q",
        "0",
        "--thresh",
        "never",
        "-o",
        "out",
        "--dump",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("cycle   2") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert json.loads(Path("out/summary.json").read_text())["error_type"] == "KeyboardInterrupt"
    assert xyz_positions("out/last_good_geometry.xyz").shape == (3, 3)
    assert not Path("out/final_geometry.xyz").exists() and not list(Path("out").glob(".*"))


def test_a_deterministic_run_does_not_depend_on_threads(peptide):
    for threads in "12":
        mlmm(
            "opt",
            *peptide.args,
            "--no-detect-layer",
            "--model-indices",
            "1-50",
            "-q",
            -1,
            "--max-cycles",
            2,
            "--deterministic",
            "-o",
            threads,
            env={"OMP_NUM_THREADS": threads},
            code=4,
        )
    assert Path("1/final_geometry.xyz").read_text() == Path("2/final_geometry.xyz").read_text()
