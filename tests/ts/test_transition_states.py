"""tsopt and irc."""

import os
from pathlib import Path

import numpy as np
import pytest
from molecules import (
    HCN_SADDLE,
    HCN_WAVENUMBER,
    distance,
    energies_of,
    frames_of,
    molecule,
    read_json,
    relaxed,
    symbols_of,
)
from support import (
    BOHR,
    DATA,
    mlmm,
    needs_shared,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
    xyz_positions,
)

METHODS = {"hess": "RS-P-RFO", "rsirfo": "RS-I-RFO", "trim": "TRIM", "dimer": "Dimer"}
PEPTIDE = ["--ref-pdb", DATA / "peptide/ts.pdb", "--parm", DATA / "amber/p_complex.parm7", "-q", -1]
PEPTIDE += ["--no-embedcharge"]


def peptide_saddle():
    """The reference counts its cut bonds twice, so its transition state is only next to ours."""
    reference = DATA / "peptide/ts.xyz"
    summary = summary_of("tsopt", "-i", reference, *PEPTIDE, "--skip-final-freq", out="ours")
    found = Path("ours/final_geometry.xyz")
    assert np.abs(xyz_positions(found) - xyz_positions(reference)).max() < 0.2
    return found, summary["energy_hartree"]


@pytest.mark.parametrize("mode", METHODS)
@pytest.mark.parametrize("coordinates", ["cart", "redund", "dlc", "tric"])
def test_every_method_finds_the_saddle(mode, coordinates):
    summary = summary_of(
        "tsopt", "-i", molecule("hcn_top"), "-q", 0, "--opt-mode", mode, "--coord-type", coordinates
    )
    assert (summary["status"], summary["optimizer"]) == ("converged", METHODS[mode])
    assert summary["energy_hartree"] == pytest.approx(HCN_SADDLE, abs=2e-7)
    assert summary["imaginary_frequencies_cm"] == pytest.approx([HCN_WAVENUMBER], abs=2)
    assert all(Path("out", name).exists() for name in summary["files"]["imaginary_mode_files"])


def test_only_one_imaginary_mode_counts_as_converged():
    def verdict(name, *words, code=4):
        summary = summary_of("tsopt", "-i", name, "-q", 0, *words, code=code)
        return summary["status"], summary["optimization_status"], summary["n_imaginary_modes"]

    guess = molecule("hcn_top")
    assert verdict(guess, "--max-cycles", 2) == ("not_converged", "not_converged", None)
    assert verdict(guess, "--skip-final-freq", code=0) == ("unverified", "converged", None)
    config = write_lines("c.yaml", ["freq: {zero_cutoff_cm: 2000}"])
    assert verdict(guess, "--config", config) == ("not_converged", "converged", 0)
    assert "ended in a minimum" in read_json("out/summary.json")["warnings"][0]


def test_flatten_leaves_a_higher_saddle():
    # Two ammonia molecules, far apart and both flat.
    flat = xyz_positions(relaxed("flat_ammonia", "tsopt"))
    pair = write_xyz("pair.xyz", "NHHH" * 2, [*flat, *(flat + np.array([30, 0, 0]))])
    words = ["-i", pair, "-q", 0, "--thresh", "gau_loose", "--freeze-atoms", "2-4,6-8"]
    stuck = summary_of("tsopt", *words, code=4)
    assert "--flatten" in stuck["hint"]
    assert (stuck["status"], stuck["n_imaginary_modes"]) == ("not_converged", 2)
    flattened = summary_of("tsopt", *words, "--flatten")
    assert (
        flattened["status"] == "converged" and flattened["energy_hartree"] < stuck["energy_hartree"]
    )


def test_flatten_takes_a_minimisation_off_a_saddle():
    words = ["-i", molecule("flat_ammonia"), "-q", 0]
    flat, bent = summary_of("opt", *words), summary_of("opt", *words, "--flatten")
    best = summary_of("opt", "-i", molecule("ammonia"), "-q", 0)["energy_hartree"]
    assert bent["n_imaginary_modes"] == 0 and bent["energy_hartree"] == pytest.approx(
        best, abs=1e-6
    )
    assert flat["energy_hartree"] > best + 5e-3


def test_a_reference_mode_chooses_the_saddle():
    flat = xyz_positions(molecule("flat_ammonia"))
    low = xyz_positions(molecule("ammonia")) * (1, 1, 0.6)
    pair = write_xyz("pair.xyz", "NHHH" * 2, [*low, *(low + np.array([30, 0, 0]))])
    for nitrogen, name in (0, "mode.npy"), (4, "mode.txt"):
        mode = np.zeros((8, 3))
        mode[nitrogen, 2] = 1
        (np.save if name.endswith("npy") else np.savetxt)(name, np.asfortranarray(mode))
        mlmm(
            "tsopt",
            "-i",
            pair,
            "-q",
            0,
            "--ref-mode",
            name,
            "--freeze-atoms",
            "2-4,6-8",
            "-o",
            "out",
        )
        heights = xyz_positions("out/final_geometry.xyz")[[nitrogen, 4 - nitrogen], 2]
        assert abs(heights[0]) < 0.01 < 0.2 < heights[1]
    np.savetxt("short.txt", flat)
    assert "holds 12 numbers" in refusal("tsopt", "-i", pair, "-q", 0, "--ref-mode", "short.txt")


def test_yaml_settings_of_the_saddle_search():
    words = ["-i", molecule("hcn_top"), "-q", 0, "--dump"]
    usual = summary_of("tsopt", *words)
    lines = [
        "opt: {thresh: gau}",
        "rsirfo: {thresh: gau_loose, trust_max: 0.02, hessian_update: bofill}",
    ]
    config = write_lines("c.yaml", lines)
    summary = summary_of("tsopt", *words, "--config", config)
    steps = np.linalg.norm(np.diff(frames_of("out/optimization_trj.xyz")[0], axis=0), axis=2)
    assert (usual["thresh"], summary["thresh"]) == (
        "baker",
        "gau_loose",
    ) and steps.max() < 0.021 * BOHR
    assert (
        summary_of("tsopt", *words, "--config", config, "--thresh", "gau_tight")["thresh"]
        == "gau_tight"
    )


@pytest.fixture
def turned_hydroxyl(peptide):
    """The serine's hydroxyl hydrogen, scanned to the top of its turn."""
    mlmm("opt", *peptide.args, "-o", "start")
    hydrogen, neighbour = peptide.model[-1], peptide.model[1]
    x = xyz_positions("start/final_geometry.xyz")
    oxygen, carbon = x[hydrogen - 1], x[peptide.model[0]]
    axis = (oxygen - carbon) / np.linalg.norm(oxygen - carbon)
    across = (x[neighbour] - carbon) - axis * np.dot(x[neighbour] - carbon, axis)
    x[hydrogen] = oxygen + 0.31 * axis + 0.91 * across / np.linalg.norm(across)
    path = write_xyz("top.xyz", symbols_of("start/final_geometry.xyz"), x)
    return [*peptide.args, "-i", path, "--ref-pdb", peptide.pdb]


@pytest.mark.parametrize(
    "words",
    ["", "--no-microiter", "--movable-cutoff 0", "--opt-mode dimer --ml-only-hessian-dimer"],
)
def test_a_saddle_with_link_atoms_and_an_environment(turned_hydroxyl, words):
    summary = summary_of("tsopt", *turned_hydroxyl, *words.split(), "--max-cycles", 150)
    assert summary["status"] == "converged"
    assert (summary["n_microiterations"] > 0) == (
        words not in ("--no-microiter", "--movable-cutoff 0")
    )


def test_the_irc_runs_from_end_to_end():
    saddle = relaxed("hcn_top", "tsopt")
    summary = summary_of("irc", "-i", saddle, "-q", 0)
    frames, energies = (
        frames_of("out/finished_irc_trj.xyz")[0],
        energies_of("out/finished_irc_trj.xyz"),
    )
    top = summary["n_frames_forward"]
    assert (
        summary["forward_converged"] and summary["backward_converged"] and not summary["warnings"]
    )
    assert len(frames) == summary["n_frames_total"] == top + 1 + summary["n_frames_backward"]
    assert (np.diff(energies[: top + 1]) > 0).all() and (np.diff(energies[top:]) < 0).all()
    assert sorted(summary["bond_changes"]["formed"] + summary["bond_changes"]["broken"]) == [
        "C1-H3",
        "N2-H3",
    ]
    assert xyz_positions("out/forward_last.xyz") == pytest.approx(frames[0])
    assert xyz_positions("out/backward_last.xyz") == pytest.approx(frames[-1])
    assert [summary["energy_first_hartree"], summary["energy_last_hartree"]] == pytest.approx(
        energies[[0, -1]]
    )
    lengths = np.linalg.norm(np.diff(frames, axis=0).reshape(len(frames) - 1, -1), axis=1)
    assert np.median(lengths) == pytest.approx(0.1 * BOHR, rel=0.05)
    centres = np.average(frames, axis=1, weights=[12.011, 14.007, 1.008])
    assert np.ptp(centres, axis=0).max() < 1e-4  # only a mass-weighted path keeps it still
    assert distance(frames[[0, -1]], 0, 2).min() == pytest.approx(1.06, abs=0.02)


def test_the_options_of_the_irc():
    words = ["-i", relaxed("hcn_top", "tsopt"), "-q", 0]
    config = write_lines("c.yaml", ["irc: {prefix: a_, hessian_recalc: 2}"])
    summary = summary_of(
        "irc",
        *words,
        "--no-forward",
        "--max-cycles",
        4,
        "--step-size",
        0.05,
        "--config",
        config,
        code=4,
    )
    assert (
        summary["forward_status"],
        summary["n_frames_backward"],
        summary["backward_converged"],
    ) == ("disabled", 4, False)
    assert "did not converge" in summary["warnings"][0] and summary["n_hessian_gradient_calls"] == 2
    assert "a_backward_last.xyz" in os.listdir("out") and "a_forward_last.xyz" not in os.listdir(
        "out"
    )
    frames = frames_of("out/a_backward_irc_trj.xyz")[0]
    assert np.linalg.norm(frames[3] - frames[2]) == pytest.approx(0.05 * BOHR, rel=0.1)
    assert summary_of("irc", *words, "--irc-pos-def")["n_hessian_gradient_calls"] >= 3
    assert "not imaginary" in refusal("irc", *words, "--root", 1, code=2)
    assert "nothing to follow" in refusal("irc", *words, "--no-forward", "--no-backward", code=2)
    assert "not a transition state" in refusal("irc", "-i", relaxed("hcn"), "-q", 0)


@needs_shared
@pytest.mark.once
@pytest.mark.parametrize("mode", METHODS)
def test_the_reference_saddle_is_regained(mode):
    reference, energy = peptide_saddle()
    moving = np.array(
        [
            float(s[60:66]) < 20
            for s in PEPTIDE[1].read_text().splitlines()
            if s[:4] in ("ATOM", "HETA")
        ]
    )
    for seed in range(2):
        shift = np.random.default_rng(seed).normal(size=(len(moving), 3)) * moving[:, None]
        shift *= 0.05 / np.sqrt((shift**2).sum() / moving.sum())
        write_xyz("start.xyz", symbols_of(reference), xyz_positions(reference) + shift)
        summary = summary_of(
            "tsopt",
            "-i",
            "start.xyz",
            *PEPTIDE,
            "--opt-mode",
            mode,
            "--skip-final-freq",
            "--max-cycles",
            300,
        )
        assert summary["optimization_status"] == "converged"
        assert summary["energy_hartree"] == pytest.approx(energy, abs=2e-6)


@needs_shared
@pytest.mark.once
def test_the_reference_irc_joins_its_reactant_and_product():
    """The product's side has a shoulder, on which the plain rule stops."""
    start, _ = peptide_saddle()
    summary = summary_of("irc", "-i", start, *PEPTIDE)
    assert not any("imaginary" in warning for warning in summary["warnings"])
    words = [
        "-i",
        start,
        *PEPTIDE,
        "--no-backward",
        "--irc-pos-def",
        "--max-cycles",
        40,
    ]
    assert (
        summary_of("irc", *words, out="on", code=(0, 4))["n_frames_forward"]
        > 3 * summary["n_frames_forward"]
    )
    for side in "forward", "backward":
        mlmm("opt", "-i", f"out/{side}_last.xyz", *PEPTIDE, "-o", side)
    for end, state in (
        ("forward/final_geometry", "p"),
        ("on/forward_last", "p"),
        ("backward/final_geometry", "r"),
    ):
        text = mlmm("bond-summary", f"{end}.xyz", DATA / f"peptide/{state}.xyz").stdout
        assert "Bond formed: None" in text and "Bond broken: None" in text
