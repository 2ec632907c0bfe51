"""Hessians, normal modes and thermochemistry."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from molecules import frames_of, molecule, read_json, relaxed, symbols_of
from support import (
    BOHR,
    DATA,
    b_factors,
    mlmm,
    need,
    needs_shared,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
    xyz_positions,
)


@pytest.mark.parametrize("link", ["scaled", "fixed"])
@pytest.mark.parametrize("mode", ["Analytical", "FiniteDifference"])
def test_the_hessian_matches_differences_of_the_gradient_across_link_atoms(peptide, link, mode):
    words = [*peptide.args, "--link-atom-method", link]
    summary = summary_of("sp", *words, "--hess", "--hessian-calc-mode", mode)
    hessian = np.load(summary["hessian_path"])
    start = pdb_positions(peptide.pdb)
    moving = np.repeat(b_factors(peptide.pdb) < 20, 3)
    assert hessian.shape == (start.size, start.size) and not hessian[~moving].any()
    calls = summary["n_hessian_gradient_calls"]
    assert calls == 1 if mode == "Analytical" else 6 < calls / (len(peptide.model) + 1) < 7.2
    mlmm("opt", *words, "--max-cycles", 1, "-o", "named", code=4)
    symbols = symbols_of("named/final_geometry.xyz")
    on_link = np.zeros_like(start)
    on_link[[peptide.host, peptide.model[0]]] = [(1, -0.5, 0.3), (0.2, 0.7, -1)]
    for direction in on_link.ravel(), np.random.default_rng(1).normal(size=start.size) * moving:
        forces = []
        for sign in 1, -1:
            write_xyz("near.xyz", symbols, start + sign * 1e-3 * BOHR * direction.reshape(-1, 3))
            mlmm("sp", *words, "-i", "near.xyz", "--ref-pdb", peptide.pdb, "-o", "near")
            forces.append(np.load("near/forces.npy").ravel())
        expected = (forces[1] - forces[0]) / 2e-3
        assert np.abs(hessian @ direction - expected)[moving].max() < 3e-4


def test_the_atoms_of_the_hessian(peptide):
    def count(*words):
        return summary_of("freq", *peptide.args, "--max-write", 0, *words)["n_hessian_atoms"]

    x, layers = pdb_positions(peptide.pdb), b_factors(peptide.pdb)
    gaps = np.linalg.norm(x[:, None] - x[peptide.model], axis=2).min(axis=1)
    assert count() == count("--active-dof-mode", "unfrozen") == (layers < 20).sum()
    assert count("--hess-cutoff", 2.5) == ((layers < 20) & (gaps <= 2.5)).sum()
    assert count("--active-dof-mode", "ml-only") == len(peptide.model)
    assert count("--active-dof-mode", "all") == len(x)
    summary = read_json("out/summary.json")
    assert summary["n_modes"] == 3 * len(x) - 6 and "not stationary" in summary["warnings"][0]
    unused = summary_of("sp", *peptide.args, "--hess-cutoff", 2)["warnings"]
    assert unused == ["--hess-cutoff has no effect without --hess"]


@pytest.mark.parametrize(("name", "symmetry"), [("ammonia", 3), ("hcn", 1), ("formaldehyde", 2)])
def test_thermochemistry_matches_xtb(name, symmetry):
    need(shutil.which("xtb"), "xtb")
    path = relaxed(name)
    summary = summary_of("freq", "-i", path, "-q", 0, "--temperature", 350, "--dump")
    thermo = summary["thermochemistry"]
    write_lines("settings", ["$thermo", "temp=350", "sthr=100", "$end"])
    text = subprocess.check_output(
        ["xtb", path, "--hess", "--acc", "0.01", "--input", "settings"],
        text=True,
        stderr=subprocess.DEVNULL,
    )
    theirs = [
        float(v)
        for v in re.findall(r"^ +\d+ +\S+ +(\S+) +\S+ +[YN]", Path("vibspectrum").read_text(), re.M)
    ]
    assert summary["frequencies_cm"] == pytest.approx(theirs, abs=1.5)
    assert thermo["symmetry_number"] == symmetry
    for ours, label in ("enthalpy", "TOTAL ENTHALPY"), ("free_energy", "TOTAL FREE ENERGY"):
        value = float(re.search(label + r" +(\S+)", text)[1])
        assert thermo[f"sum_EE_and_thermal_{ours}_ha"] == pytest.approx(value, abs=3e-5)
    assert yaml.safe_load(Path("out/thermoanalysis.yaml").read_text()) == pytest.approx(thermo)


@pytest.mark.parametrize(
    ("symbols", "places"), [("HNC", [-1.0, 0, 1.16]), ("HCCH", [-1.65, -0.6, 0.6, 1.65])]
)
def test_a_linear_molecule_that_is_a_little_bent_keeps_its_modes(symbols, places):
    straight = write_xyz("line.xyz", symbols, [(0, 0, z) for z in places])
    summary_of("opt", "-i", straight, "-q", 0, out="opt")
    exact = summary_of("freq", "-i", "opt/final_geometry.xyz", "-q", 0)
    x = xyz_positions("opt/final_geometry.xyz")
    x[0] += [0.06, 0.08, 0]  # 6 degrees
    bent = summary_of("freq", "-i", write_xyz("bent.xyz", symbols, x), "-q", 0)
    assert len(bent["frequencies_cm"]) == 3 * len(symbols) - 5
    assert bent["frequencies_cm"] == pytest.approx(exact["frequencies_cm"], rel=0.1)
    assert bent["thermochemistry"]["S_cal_per_mol_K"] == pytest.approx(
        exact["thermochemistry"]["S_cal_per_mol_K"], abs=0.3
    )


def test_a_long_thin_molecule_is_not_linear():
    hydrogens = [(1.02 * np.cos(a), 1.02 * np.sin(a), -0.38) for a in np.radians([0, 120, 240])]
    chain = [(0, 0, z) for z in (0, 1.45, 2.65, 4.0, 5.2, 6.55, 7.7)]
    summary_of("opt", "-i", write_xyz("rod.xyz", "HHHCCCCCCN", hydrogens + chain), "-q", 0, out="a")
    assert len(summary_of("freq", "-i", "a/final_geometry.xyz", "-q", 0)["frequencies_cm"]) == 24


def test_pressure_and_symmetry_number_change_the_entropy():
    path = relaxed("ammonia")

    def entropy(*words):
        return summary_of("freq", "-i", path, "-q", 0, *words)["thermochemistry"]["S_cal_per_mol_K"]

    config = write_lines("c.yaml", ["thermo: {symmetry_number: 1}"])
    gas_constant = 1.98720426
    assert entropy() - entropy("--pressure", 10) == pytest.approx(gas_constant * np.log(10))
    assert entropy("--config", config) - entropy() == pytest.approx(gas_constant * np.log(3))


def test_animations_and_their_order():
    path = relaxed("hcn_top", "tsopt")
    words = ["-i", path, "-q", 0, "--max-write", 2, "--n-frames", 8, "--amplitude-ang", 0.3]
    summary = summary_of("freq", *words)
    assert summary["n_imaginary"] == 1 and len(summary["files"]["mode_files"]) == 2
    assert (
        summary["files"]["mode_files"][0]
        == f"mode_0001_{summary['frequencies_cm'][0]:+.2f}cm-1_trj.xyz"
    )
    frames, comments = frames_of(Path("out", summary["files"]["mode_files"][0]))
    assert (
        np.linalg.norm(frames[2] - xyz_positions(path)) == pytest.approx(0.3)
        and comments == [""] * 8
    )
    stretched = write_xyz("far.xyz", "OHH", [(0, 0, 0), (1.5, 0, 0), (-1.5, 0, 0)])
    for order, key in ("value", float), ("abs", abs):
        mlmm("freq", "-i", stretched, "-q", 0, "--sort", order, "--max-write", 1, "-o", order)
        values = list(np.loadtxt(f"{order}/frequencies_cm-1.txt")[:, 1])
        assert values == sorted(values, key=key) and min(values) < 0


def test_a_kept_hessian_serves_its_own_geometry_and_level_alone():
    saddle = relaxed("hcn_top", "tsopt")
    words = ["-i", saddle, "-q", 0]
    summary = summary_of("freq", *words, "--dump-hess", "h.npz")
    with np.load("h.npz") as kept:
        arrays = dict(kept)
    assert arrays["hessian"].shape == (9, 9) and list(arrays["active_atoms"]) == [1, 2, 3]
    assert arrays["energy_ha"] == summary["energy_hartree"] and arrays["format_version"] == 2
    np.savez_compressed("again.npz", **arrays)
    computed = summary_of("irc", *words)
    for name in "h.npz", "again.npz":
        read = summary_of("irc", *words, "--read-hess", name)
        assert (
            read["n_hessian_gradient_calls"] == 0
            and read["bond_changes"] == computed["bond_changes"]
        )
    assert "another geometry" in refusal(
        "irc", "-i", molecule("hcn_top"), "-q", 0, "--read-hess", "h.npz"
    )
    assert "another level" in refusal("irc", *words, "-b", "gfn1", "--read-hess", "h.npz")
    assert "other atoms" in refusal(
        "irc", "-i", molecule("ammonia"), "-q", 0, "--read-hess", "h.npz"
    )
    for change, named in [
        ({"energy_ha": -5.0}, "energy differs"),
        ({"format_version": 3}, "version"),
        ({"model_hash": b"0" * 64}, "hashes differ"),
        ({"active_atoms": np.array([1, 2, 9])}, "active_atoms"),
        ({"hessian": np.full((9, 9), np.nan)}, "not finite"),
        ({"hessian": np.zeros((9, 9), complex)}, "NumPy array"),
    ]:
        np.savez("bad.npz", **(arrays | change))
        assert named in refusal("irc", *words, "--read-hess", "bad.npz")
    data = bytearray(Path("h.npz").read_bytes())
    data[zipfile.ZipFile("h.npz").getinfo("hessian.npy").header_offset + 400] ^= 1
    Path("bad.npz").write_bytes(data)
    assert "damaged" in refusal("irc", *words, "--read-hess", "bad.npz")
    assert "cannot open" in refusal("irc", *words, "--read-hess", saddle)


@pytest.mark.parametrize("writer", ["freq", "tsopt", "irc"])
def test_each_command_reads_the_hessian_of_each(writer):
    words = ["-i", relaxed("hcn_top", "tsopt"), "-q", 0]
    computed = summary_of("freq", *words, out="computed")
    summary_of(writer, *words, "--dump-hess", "h.npz", out="written")
    if writer == "tsopt":  # whose Hessian belongs to the geometry where it ended
        words[1] = "written/final_geometry.xyz"
    words += ["--read-hess", "h.npz"]
    read = summary_of("freq", *words, out="freq")
    assert read["n_hessian_gradient_calls"] == 0
    assert np.loadtxt("freq/frequencies_cm-1.txt") == pytest.approx(
        np.loadtxt("computed/frequencies_cm-1.txt"), abs=1
    )
    assert summary_of("irc", *words, out="irc")["n_hessian_gradient_calls"] == 0
    again = summary_of("tsopt", *words, out="tsopt")
    assert again["energy_hartree"] == pytest.approx(computed["energy_hartree"], abs=1e-7)
    for command in "freq", "tsopt":
        assert "another level" in refusal(command, *words, "-b", "gfn1")


def test_an_analytic_hessian_is_kept_with_its_blocks_for_the_charges(peptide):
    words = ["freq", *peptide.args, "--max-write", 0, "--dump-hess", "h.npz"]
    assert summary_of(*words)["n_hessian_gradient_calls"] == 1
    computed = np.load("h.npz")["hessian"]
    Path("h.npz").unlink()
    assert summary_of(*words)["n_hessian_gradient_calls"] == 0
    assert np.load("h.npz")["hessian"] == pytest.approx(computed, abs=1e-9)


def test_a_hessian_that_is_read_spares_a_search_its_probes():
    words = ["-i", relaxed("hcn_top", "tsopt"), "-q", 0]
    summary_of("freq", *words, "--dump-hess", "h.npz", out="freq")
    probed = summary_of("tsopt", *words, out="probed")
    read = summary_of("tsopt", *words, "--read-hess", "h.npz", out="read")
    assert read["energy_hartree"] == pytest.approx(probed["energy_hartree"], abs=1e-7)
    assert read["n_gradient_calls"] < probed["n_gradient_calls"]
    assert "--skip-final-freq" in refusal(
        "tsopt", *words, "--skip-final-freq", "--dump-hess", "none.npz", code=2
    )


@needs_shared
@pytest.mark.once
@pytest.mark.parametrize("state", ["r", "ts"])
def test_the_reference_peptide(state):
    reference = read_json(DATA, "references.json")["peptide"][state]
    summary = summary_of(
        "freq",
        *("-i", DATA / f"peptide/{state}.xyz", "--ref-pdb", DATA / f"peptide/{state}.pdb"),
        *("--parm", DATA / "amber/p_complex.parm7", "-q", -1, "--max-write", 0, "--no-embedcharge"),
    )
    ours, theirs = np.array(summary["frequencies_cm"]), np.array(reference["frequencies_cm"])
    # The reference counts the cut bonds twice, which hardly reaches the stretches of hydrogens.
    assert np.abs(ours - theirs)[theirs > 2000].max() < 5
    assert summary["thermochemistry"]["zpe_ha"] < reference["zpe"]
    assert summary["thermochemistry"]["symmetry_number"] is None
