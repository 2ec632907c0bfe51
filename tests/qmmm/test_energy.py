"""Energies and forces against other programs."""

import json
from pathlib import Path

import numpy as np
import pytest
from oracles import openmm_reference, xtb_reference
from support import BOHR, atom_lines, pdb_positions, summary_of, write_lines, write_xyz


def symbols_of(peptide):
    return [line[12:16].strip()[0] for line in atom_lines(peptide.pdb)]


@pytest.mark.parametrize("seed", range(4))
def test_the_force_field_equals_openmm(peptide, seed):
    x = pdb_positions(peptide.pdb)
    x += np.random.default_rng(seed).normal(0, 0.06, x.shape)
    write_xyz("moved.xyz", symbols_of(peptide), x)
    cmap = seed > 0
    # With a water as the model, the forces on all other atoms are the force field's alone.
    summary = summary_of(
        "sp",
        "-i",
        "moved.xyz",
        "--parm",
        peptide.parm,
        "-q",
        0,
        "--model-indices",
        f"{len(x) - 2}-{len(x)}",
        "--no-embedcharge",
        "--cmap",
        cmap,
    )
    energy, forces = openmm_reference(peptide.parm, x, cmap)
    assert summary["energy_terms"]["real_mm"] == pytest.approx(energy, abs=1e-8)
    assert np.abs(np.load("out/forces.npy") - forces)[:-3].max() < 1e-8
    assert abs(energy - openmm_reference(peptide.parm, x, not cmap)[0]) > 1e-4


@pytest.mark.parametrize("method", ["scaled", "fixed"])
def test_the_model_equals_xtb_on_the_capped_fragment(peptide, method):
    summary = summary_of("sp", *peptide.args, "--link-atom-method", method, "--no-embedcharge")
    x = pdb_positions(peptide.pdb)
    inner, bond = x[peptide.model[0]], x[peptide.host] - x[peptide.model[0]]
    fraction = (
        (1.4362 + 0.7561) / (2 * 1.4362) if method == "scaled" else 1.09 / np.linalg.norm(bond)
    )
    terms = summary["energy_terms"]
    assert terms["model_high"] == pytest.approx(
        xtb_reference("CHHOHH", [*x[peptide.model], inner + fraction * bond]), abs=1e-6
    )
    assert summary["energy_au"] == pytest.approx(
        terms["real_mm"] - terms["model_mm"] + terms["model_high"], abs=1e-10
    )
    assert (summary["n_link_atoms"], summary["level"], summary["embedding"]) == (
        1,
        "ONIOM(GFN2-xTB:Amber)",
        "mechanical",
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("-q 0", "--gfn 2"),
        ("-q 0 -b gfn1", "--gfn 1"),
        ("-q 1 -m 2 --no-spin-polarisation", "--chrg 1 --uhf 1"),
        ("-q 0 -m 3 --no-spin-polarisation", "--uhf 2"),
    ],
)
def test_without_a_topology_everything_is_the_model(ours, theirs):
    x = [(0, 0, 0), (0.99, 0, 0), (-0.2, 0.9, 0)]
    summary = summary_of("sp", "-i", write_xyz("w.xyz", "OHH", x), *ours.split())
    assert summary["energy_au"] == pytest.approx(xtb_reference("OHH", x, *theirs.split()), abs=1e-6)


def test_the_gap_equals_xtbs(water):
    summary = summary_of("sp", "-i", water, "-q", 0)
    xtb_reference("OHH", np.loadtxt(water, skiprows=2, usecols=(1, 2, 3)))
    assert summary["homo_lumo_gap_ev"] == pytest.approx(
        json.loads(Path("xtbout.json").read_text())["HOMO-LUMO gap / eV"], abs=1e-3
    )
    stretched = write_lines("h2.xyz", ["2", "", "H 0 0 0", "H 0 0 5"])
    assert "HOMO-LUMO gap" in summary_of("sp", "-i", stretched, "-q", 0)["warnings"][0]


@pytest.mark.parametrize("method", ["scaled", "fixed"])
def test_forces_are_the_slope_of_the_energy_on_every_atom(peptide, method):
    x, step = pdb_positions(peptide.pdb), 2e-4
    direction = np.random.default_rng(1).normal(size=x.shape)
    direction[[*peptide.model, peptide.host]] *= 10
    direction /= np.linalg.norm(direction)
    energies = []
    for sign in (1, -1, 0):
        write_xyz("x.xyz", symbols_of(peptide), x + sign * step * direction)
        energies.append(
            summary_of(
                "sp",
                *peptide.args,
                "-i",
                "x.xyz",
                "--ref-pdb",
                peptide.pdb,
                "--link-atom-method",
                method,
            )["energy_au"]
        )
    slope = (energies[0] - energies[1]) / (2 * step / BOHR)
    assert -np.vdot(np.load("out/forces.npy"), direction) == pytest.approx(slope, abs=1e-6)
