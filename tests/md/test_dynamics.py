"""Dynamics conserves what it should, has the right distribution, and can be stopped."""

import importlib.util
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from amber import leap
from molecules import distance, molecule, relaxed
from sampling import KT, rotor, table
from scipy import stats
from support import (
    BIN,
    b_factors,
    eventually,
    mlmm,
    need,
    pdb_positions,
    refusal,
    summary_of,
    write_xyz,
    xyz_positions,
)


@pytest.mark.parametrize("backend", ["none", "gfn2"])
def test_energy_is_conserved_also_across_a_cut_bond(peptide, backend):
    """A run this short bounds the drift only roughly; bench/dynamics.py measures it."""
    summary = summary_of("md", *peptide.args, "-b", backend, "--ensemble", "nve", "--time-ps", 1)
    rows = table("out/energies.csv")
    assert summary["time_ps"] == 1 and abs(summary["energy_drift_kcal_per_ps"]) < 0.1
    assert np.std(rows["total_kcal"]) < 0.05 * np.std(rows["kinetic_kcal"])


def test_the_kinetic_energy_has_the_canonical_distribution():
    summary = summary_of(
        "md", *rotor()[:-2], "--time-ps", 200, "--frame-interval-ps", 0.1, "--friction", 20
    )
    n = summary["n_degrees_of_freedom"]
    kinetic = table("out/energies.csv")["temperature_k"] / 300 * n / 2
    assert summary["mean_temperature_k"] == pytest.approx(300, abs=8)
    assert stats.kstest(kinetic, stats.gamma(n / 2).cdf).pvalue > 0.001
    assert np.mean(table("out/energies.csv")["kinetic_kcal"]) == pytest.approx(n / 2 * KT, rel=0.05)


def test_water_that_turns_about_frozen_oxygens_keeps_its_temperature():
    """Its hydrogens alone have a large net charge. They once reached 1,000 K."""
    built = leap("source leaprc.water.tip3p\ns = copy WAT\nsolvateshell s TIP3PBOX 12")
    oxygens = ",".join(map(str, range(1, len(pdb_positions(built.pdb)), 3)))
    words = ["-i", built.pdb, "--parm", built.parm, "-b", "none", "--freeze-atoms", oxygens]
    summary = summary_of("md", *words, "--time-ps", 0.2, "--friction", 20)
    assert summary["mean_temperature_k"] == pytest.approx(300, abs=30)


def test_mdanalysis_opens_a_trajectory_with_rigid_water_and_a_frozen_layer(peptide):
    need(importlib.util.find_spec("MDAnalysis"), "MDAnalysis")
    import MDAnalysis

    summary = summary_of("md", *peptide.args, "--time-ps", 0.2, "--frame-interval-ps", 0.04)
    universe = MDAnalysis.Universe(str(peptide.parm), summary["trajectory"])
    frames = np.array([universe.atoms.positions for _ in universe.trajectory])
    assert [step.time for step in universe.trajectory] == pytest.approx(np.arange(1, 6) * 0.04)
    assert frames[-1] == pytest.approx(xyz_positions("out/final_geometry.xyz"), abs=1e-4)
    frozen = b_factors(peptide.pdb) == 20
    assert frames[-1][frozen] == pytest.approx(pdb_positions(peptide.pdb)[frozen], abs=1e-4)
    oxygens = [
        atom.index
        for atom in universe.select_atoms("resname WAT and name O")
        if not frozen[atom.index]
    ]
    assert oxygens and distance(frames, oxygens, np.add(oxygens, 1)) == pytest.approx(
        0.9572, abs=1e-4
    )


def test_an_interrupted_run_resumes_to_the_same_bits_and_a_seed_changes_them():
    words = ["md", "-i", molecule("formaldehyde"), "-q", "0", "--time-ps", "3"]
    mlmm(*words, "-o", "whole")
    with subprocess.Popen([BIN / "mlmm", *words, "-o", "cut"], stdout=subprocess.DEVNULL) as run:
        eventually(lambda: list(Path("cut/checkpoint").glob("md-*")))
        run.send_signal(signal.SIGKILL)
    mlmm(*words, "-o", "cut")
    mlmm(*words[:-1], 0.2, "-o", "first")
    mlmm(*words[:-1], 0.2, "-o", "second", "--seed", 2)
    for name in ("trajectory.nc", "energies.csv"):
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()
        assert Path("first", name).read_bytes() != Path("second", name).read_bytes()


def test_the_wall_keeps_hot_water_in(peptide):
    words = ["-i", peptide.plain, "--parm", peptide.parm, "-b", "none", "--temperature", 900]
    summary = summary_of("md", *words, "--time-ps", 2, "--time-step-fs", 1)
    start, end = pdb_positions(peptide.plain), xyz_positions("out/final_geometry.xyz")
    assert (
        np.linalg.norm(end - start.mean(axis=0), axis=1).max() < summary["wall_radius_angstrom"] + 3
    )


def test_a_reaction_stops_the_run_unless_it_is_allowed():
    words = ["-i", relaxed("hnc"), "-q", 0, "--time-ps", 1, "--dist-freeze", "[(2,3,3.0)]"]
    summary = summary_of("md", *words, code=4)
    assert (
        summary["status"] == "reacted" and summary["time_ps"] < 0.5 and "H3" in summary["reaction"]
    )
    assert summary_of("md", *words, "--allow-reactions", out="on")["time_ps"] == 1


def test_a_step_that_blows_up_names_its_atom():
    squeezed = write_xyz("h2.xyz", "HH", [(0, 0, 0), (0.2, 0, 0)])
    assert "blew up at atom" in refusal("md", "-i", squeezed, "-q", 0, "--time-step-fs", 4, code=3)
