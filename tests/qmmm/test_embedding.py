"""Electrostatic embedding."""

import numpy as np
import parmed
import pytest
from amber import leap
from backend_support import capped_serine, charges_about_serine, slope_errors, symbols_in
from oracles import xtb_among
from scipy.spatial.transform import Rotation
from support import (
    BOHR,
    DATA,
    atom_lines,
    needs_shared,
    pdb_positions,
    summary_of,
    write_xyz,
    xyz_positions,
)

MUTASE = DATA / "chorismate_mutase"


def without_charges(parm, atoms):
    topology = parmed.load_file(str(parm))
    for atom in atoms(topology):
        atom.charge = 0
    topology.save("changed.parm7", overwrite=True)
    return "changed.parm7"


@pytest.mark.parametrize(("gfn", "cutoff"), [("2", 12), ("2", 4), ("1", 12)])
def test_the_model_equals_the_xtb_program_among_the_charges(peptide, gfn, cutoff):
    summary = summary_of(
        "sp", *peptide.args, "-b", f"gfn{gfn}", "--embedcharge", "--embedcharge-cutoff", cutoff
    )
    charges = charges_about_serine(peptide, cutoff)
    expected = xtb_among(charges, *capped_serine(peptide), gfn)
    assert summary["energy_terms"]["model_high"] == pytest.approx(expected, abs=1e-7)
    assert summary["n_embedding_charges"] == len(charges)
    assert summary["embedding"] == "electrostatic"
    assert summary["level"] == f"ONIOM-EE(GFN{gfn}-xTB:Amber)"


@pytest.mark.parametrize("indices", [None, "7-22", "7-8,11-17"])
def test_ml_mm_electrostatics_count_once(peptide, indices):
    """What is left of the force field is what a model without charges has."""
    words = [*peptide.args, "--model-indices", indices or peptide.indices]
    words += ["--allow-charge-mult-mismatch"]
    embedded = summary_of("sp", *words)["energy_terms"]
    spans = [map(int, span.split("-")) for span in (indices or peptide.indices).split(",")]
    model = [i for first, last in spans for i in range(first - 1, last)]
    changed = without_charges(peptide.parm, lambda topology: [topology[i] for i in model])
    plain = summary_of("sp", *words, "--parm", changed, "--no-embedcharge")["energy_terms"]
    assert embedded["real_mm"] - embedded["model_mm"] == pytest.approx(
        plain["real_mm"] - plain["model_mm"], abs=1e-8
    )


def test_an_environment_without_charges_changes_nothing(peptide):
    words = [*peptide.args, "--parm", without_charges(peptide.parm, lambda topology: topology)]
    mechanical = summary_of("sp", *words, "--no-embedcharge", out="mechanical")
    embedded = summary_of("sp", *words, "--embedcharge")
    assert embedded["energy_au"] == pytest.approx(mechanical["energy_au"], abs=2e-7)
    assert embedded["homo_lumo_gap_ev"] == pytest.approx(mechanical["homo_lumo_gap_ev"], abs=1e-3)
    assert np.abs(np.load("out/forces.npy") - np.load("mechanical/forces.npy")).max() < 1e-6


@pytest.mark.parametrize("method", ["scaled", pytest.param("fixed", marks=pytest.mark.once)])
def test_forces_are_the_slope_of_the_energy(peptide, method):
    x = pdb_positions(peptide.pdb)
    distances = np.linalg.norm(x - x[peptide.model[3]], axis=1)
    atoms = [*np.argsort(distances)[:12], peptide.host, distances.argmax()]
    words = [
        *peptide.args,
        "--embedcharge",
        "--embedcharge-cutoff",
        5,
        "--link-atom-method",
        method,
    ]
    assert max(slope_errors(words, peptide.pdb, symbols_in(peptide.parm), x, atoms, 3e-4)) < 1e-6


def test_four_point_water():
    """The model also lies in a coordinate plane, where many overlaps vanish."""
    water = leap("source leaprc.water.opc\ns = copy OPC\nsolvatebox s OPCBOX 3.5")
    x, symbols = pdb_positions(water.pdb), symbols_in(water.parm)
    words = ["--parm", water.parm, "-q", 0, "--model-indices", "1-3", "--embedcharge"]
    neighbour = 4 * (1 + np.linalg.norm(x[4::4] - x[0], axis=1).argmin())
    assert (
        max(slope_errors(words, water.pdb, symbols, x, [0, 1, neighbour, neighbour + 1], 3e-4))
        < 1e-6
    )
    whole = summary_of("sp", *words, "-i", water.pdb)["energy_terms"]
    changed = without_charges(water.parm, lambda topology: topology.atoms[:4])
    plain = summary_of("sp", *words[:-1], "--no-embedcharge", "-i", water.pdb, "--parm", changed)[
        "energy_terms"
    ]
    assert whole["real_mm"] - whole["model_mm"] == pytest.approx(
        plain["real_mm"] - plain["model_mm"], abs=1e-8
    )
    assert (
        summary_of("opt", *words, "-i", water.pdb, "--movable-cutoff", 3)["status"] == "converged"
    )


def test_a_reference_fixes_the_set_for_every_geometry(peptide):
    x = pdb_positions(peptide.pdb)
    x[-3:] = x[peptide.model[3]] + (x[-3:] - x[-3]) + [0.3, 0.4, 3.9]
    moved = write_xyz("moved.xyz", symbols_in(peptide.parm), x)
    words = [*peptide.args, "--model-indices", peptide.indices, "--embedcharge"]
    assert (
        summary_of("sp", *words)["model_hash"]
        == summary_of("sp", *words, "-i", moved)["model_hash"]
    )
    words += ["--embedcharge-cutoff", 4.5]
    first = summary_of("sp", *words)["embedding_set"]
    assert summary_of("sp", *words, "-i", moved)["embedding_set"] != first
    assert summary_of("sp", *words, "-i", moved, "--ref-pdb", peptide.pdb)["embedding_set"] == first


@pytest.mark.parametrize("mode", ["--opt-mode grad", "--opt-mode hess", "--no-microiter"])
def test_a_minimum_has_no_force_on_the_environment(peptide, mode):
    words = [*peptide.args, "--embedcharge", "--ref-pdb", peptide.pdb, "--movable-cutoff", 3]
    tight = "gau" if mode == "--no-microiter" else "gau_tight"
    summary = summary_of("opt", *words, *mode.split(), "--thresh", tight, out="opt")
    assert summary["status"] == "converged"
    assert mode == "--no-microiter" or summary["n_gradient_calls"] < 70
    check = summary_of("sp", *words, "-i", "opt/final_geometry.xyz")
    shifts = xyz_positions("opt/final_geometry.xyz") - pdb_positions(peptide.pdb)
    moved = np.abs(shifts).max(axis=1) > 1e-6
    assert moved.sum() > 2 * len(peptide.model)
    assert check["energy_au"] == pytest.approx(summary["energy_hartree"], abs=1e-8)
    assert (
        np.abs(np.load("out/forces.npy")[moved]).max() < {"gau": 4.5e-4, "gau_tight": 1.5e-5}[tight]
    )


@needs_shared
@pytest.mark.once
def test_forces_in_the_mutase():
    site = MUTASE / "site_layered.pdb"
    x = pdb_positions(site)
    symbols = symbols_in(MUTASE / "wt.sp20.top")
    assert len(atom_lines(site)) == len(symbols)
    words = ["--parm", MUTASE / "wt.sp20.top", "-q", -1, "--embedcharge"]
    # A reacting oxygen, a link's QM atom, its host, and an heir of the host's charge.
    assert max(slope_errors(words, site, symbols, x, [3756, 1937, 1935, 1933])) < 2e-5


def test_the_hessian_against_differences_of_the_forces(peptide):
    words = [*peptide.args, "--embedcharge", "--ref-pdb", peptide.pdb]
    x, symbols = pdb_positions(peptide.pdb), symbols_in(peptide.parm)
    summary_of("sp", *words, "--hess", "--movable-cutoff", 99)
    hessian = np.load("out/hessian.npy").reshape(len(x), 3, len(x), 3)
    core = [*peptide.model, peptide.host]
    near = [a for a in np.argsort(np.linalg.norm(x - x[core[4]], axis=1)) if a not in core]
    for atom in (core[3], peptide.host, *near[:6]):
        forces = []
        for sign in (1, -1):
            moved = x.copy()
            moved[atom, 0] += sign * 1e-3 * BOHR
            summary_of("sp", *words, "-i", write_xyz("x.xyz", symbols, moved), out="moved")
            forces.append(np.load("moved/forces.npy"))
        misses = np.abs(hessian[atom, 0] - (forces[1] - forces[0]) / 2e-3)
        assert misses[core].max() < 3e-5
        assert misses.max() < (3e-5 if atom in core else 1.5e-4)


def with_hydroxyl_turned(peptide, path, degrees):
    x = xyz_positions(path)
    carbon, oxygen, hydrogen = (peptide.model[i] for i in (0, 3, 4))
    axis = (x[oxygen] - x[carbon]) / np.linalg.norm(x[oxygen] - x[carbon])
    turn = Rotation.from_rotvec(np.radians(degrees) * axis)
    x[hydrogen] = x[oxygen] + turn.apply(x[hydrogen] - x[oxygen])
    return write_xyz("turned.xyz", symbols_in(peptide.parm), x)


def test_a_path_its_saddle_and_the_way_back_down(peptide):
    """The serine's hydroxyl group turns."""
    words = ["--parm", peptide.parm, "-q", 0, "--embedcharge", "--ref-pdb", peptide.pdb]
    words += ["--movable-cutoff", 2]
    first = summary_of("opt", *words, "-i", peptide.pdb, out="first")
    turned = with_hydroxyl_turned(peptide, "first/final_geometry.xyz", 150)
    second = summary_of("opt", *words, "-i", turned, out="second")
    ends = ["first/final_geometry.xyz", "second/final_geometry.xyz"]
    path = summary_of("path-opt", *words, "-i", *ends, "--max-nodes", 5, out="path")
    saddle = summary_of("tsopt", *words, "-i", "path/hei.xyz", out="saddle")
    assert (path["converged"], saddle["status"]) == (True, "converged")
    assert saddle["energy_hartree"] == pytest.approx(path["hei_energy_hartree"], abs=2e-4)
    irc = summary_of("irc", *words, "-i", "saddle/final_geometry.xyz", out="irc")
    assert irc["forward_converged"] and irc["backward_converged"]
    reached = [
        summary_of("opt", *words, "-i", f"irc/{side}_last.xyz")["energy_hartree"]
        for side in ("forward", "backward")
    ]
    minima = [first["energy_hartree"], second["energy_hartree"]]
    assert sorted(reached) == pytest.approx(sorted(minima), abs=1e-5)
    assert abs(minima[0] - minima[1]) > 1e-4
