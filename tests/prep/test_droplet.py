"""Droplets: their water, their topology and their layers."""

import numpy as np
import parmed
import pytest
from amber import hetero, leap, sequence, terms_of, utility
from molecules import read_json
from oracles import openmm_reference
from scipy.spatial import KDTree
from support import atom_lines, b_factors, mlmm, pdb_positions, refusal, summary_of, write_lines

BULK = 1 / 30.0  # waters in a cubic angstrom
PEPTIDE = "source leaprc.protein.ff19SB\nsource leaprc.water.{}\ns = sequence {{ACE ASP GLU NME}}\n"


def droplet(built, *words, out="wet", coordinates=None):
    return utility(
        "droplet", "-i", coordinates or built.pdb, "--parm", built.parm, "-o", out, *words
    )


def oxygens_and_solute(path):
    lines, x = atom_lines(path), pdb_positions(path)
    heavy = np.array([line[76:78].strip() not in ("H", "") for line in lines])
    water = np.array([line[17:20] == "WAT" for line in lines])
    return x[heavy & water], x[heavy & ~water]


def check_energy(prefix):
    ours = summary_of(
        "opt",
        "-i",
        f"{prefix}.pdb",
        "--parm",
        f"{prefix}.parm7",
        "--mm-only",
        "--max-cycles",
        1,
        code=4,
    )
    theirs, _ = openmm_reference(f"{prefix}.parm7", pdb_positions(f"{prefix}.pdb"))
    assert ours["energy_hartree"] == pytest.approx(theirs, abs=1e-6)


@pytest.mark.once
def test_a_dry_peptide_gets_liquid_water_and_keeps_its_parameters():
    built = sequence("ACE ASP GLU NME")
    summary = droplet(built, "--model", "ASP sidechain", "--radius", 16)
    assert (summary["net_charge"], summary["n_ions_added"], summary["qm_charge"]) == (0, 2, -1)
    assert summary["water_model"] == "opc3" and summary["n_atoms"] == len(atom_lines("wet.pdb"))
    n = len(atom_lines(built.pdb))
    assert pdb_positions("wet.pdb")[:n] == pytest.approx(pdb_positions(built.pdb))
    check_energy("wet")

    oxygens, solute = oxygens_and_solute("wet.pdb")
    centre = summary["center_angstrom"]
    probes = centre + np.random.default_rng(1).uniform(-15, 15, (200000, 3))

    def in_bulk(points):
        return np.sum(
            (np.linalg.norm(points - centre, axis=1) < 15) & (KDTree(solute).query(points)[0] > 4.5)
        )

    assert in_bulk(oxygens) / (in_bulk(probes) / len(probes) * 30**3) == pytest.approx(
        BULK, rel=0.03
    )
    assert KDTree(oxygens).query(oxygens, 2)[0][:, 1].min() > 2.35
    inside = probes[np.linalg.norm(probes - centre, axis=1) < 12]
    assert KDTree(np.vstack([oxygens, solute])).query(inside)[0].max() < 4.1
    beyond = np.linalg.norm(pdb_positions("wet.pdb") - centre, axis=1) > 13.1
    assert set(b_factors("wet.pdb")[beyond]) == {20} and set(b_factors("wet.pdb")) == {0, 10, 20}


@pytest.mark.parametrize("model", ["tip3p", "opc"])
def test_the_topology_is_the_one_that_tleap_gives_the_same_atoms(model):
    built = leap(PEPTIDE.format(model))
    droplet(built, "-c", "ASP atoms CG", "--radius", 9, "--water-model", model)
    again = leap(PEPTIDE.format(model) + "s = loadpdb wet.pdb", "again")
    assert terms_of("wet.parm7") == terms_of(again.parm)
    ours, theirs = (
        openmm_reference(parm, pdb_positions("wet.pdb"))[0] for parm in ("wet.parm7", again.parm)
    )
    assert ours == pytest.approx(theirs, abs=1e-6)
    check_energy("wet")


def test_a_droplet_is_cut_from_a_periodic_snapshot_even_beyond_its_cell():
    built = leap(PEPTIDE.format("tip3p") + "solvatebox s TIP3PBOX 7.5 0.6\naddionsrand s Na+ 2")
    summary = droplet(built, "-c", "GLU atoms CD", "--radius", 9.5, coordinates=built.restart)
    oxygens, _ = oxygens_and_solute("wet.pdb")
    assert summary["n_waters_added"] < 10 and summary["net_charge"] == 0
    assert np.linalg.norm(oxygens - summary["center_angstrom"], axis=1).max() <= 10
    assert parmed.load_file("wet.parm7").box is None and summary["n_waters"] == len(oxygens)
    check_energy("wet")
    wider = droplet(
        built,
        "-c",
        "GLU atoms CD",
        "--radius",
        16,
        out="wider",
        coordinates=built.restart,
    )
    assert wider["n_waters_added"] > 50


def test_a_snapshot_keeps_its_layers_and_no_hole_is_left_by_the_next_cells_solute():
    chain = "s = sequence {ACE TRP TRP TRP TRP TRP NME}\n"
    built = leap(PEPTIDE.format("tip3p") + chain + "solvatebox s TIP3PBOX 4 0.5")
    mlmm("define-layer", "-i", built.pdb, "-o", "l.pdb", "--model", "ACE", "--radius-freeze", 4)
    summary = droplet(built, "--ref-pdb", "l.pdb", "--radius", 18, coordinates=built.restart)
    n = [line[17:20] for line in atom_lines("l.pdb")].index("WAT")
    assert list(b_factors("wet.pdb")[:n]) == list(b_factors("l.pdb")[:n])
    probes = np.random.default_rng(1).uniform(-14, 14, (50000, 3))
    probes = summary["center_angstrom"] + probes[np.linalg.norm(probes, axis=1) < 14]
    assert KDTree(np.vstack(oxygens_and_solute("wet.pdb"))).query(probes)[0].max() < 4.1


def test_new_water_on_a_metal_joins_a_region_that_has_the_other_ligands():
    lines = atom_lines(sequence("ACE CYM NME").pdb)
    sulfur, carbon = (
        pdb_positions("s.pdb")[[line[12:16].strip() for line in lines].index(name)]
        for name in ("SG", "CB")
    )
    zinc = hetero("ZN", 9, [("ZN", *(sulfur + 1.25 * (sulfur - carbon)))])
    utility("mm-parm", "-i", write_lines("zinc.pdb", [*lines, "TER", *zinc]), "-o", "own")
    words = ["droplet", "-i", "own.pdb", "--parm", "own.parm7", "--radius", 10, "-o", "wet"]
    for selection, takes_water in [("auto ZN", True), ("ZN", False)]:
        mlmm(*words, "--model", selection)
        in_qm = b_factors("wet.pdb") == 0
        residues = np.array([line[17:20] for line in atom_lines("wet.pdb")])
        assert ("WAT" in residues[in_qm]) == takes_water
        said = mlmm("check", "-i", "wet.pdb", "--parm", "wet.parm7", "-q", 2 - takes_water).stderr
        assert ("a metal's bonds" in said) != takes_water


def test_a_molecule_goes_into_water_alone_with_the_torsions_that_it_had():
    parts = "m = sequence {ACE PRO NME}\ntranslate m {0 0 9}\n"
    built = leap(PEPTIDE.format("opc3") + parts + "s = combine {s m}")
    summary = droplet(built, "-c", "5-7", "--alone", "--radius", 11)
    again = leap(PEPTIDE.format("opc3") + "s = loadpdb wet.pdb", "again")
    assert summary["n_ions_added"] == 0 and terms_of("wet.parm7") == terms_of(again.parm)
    check_energy("wet")
    words = ["droplet", "-i", built.pdb, "--parm", built.parm]
    assert "bonded to" in refusal(*words, "-c", "PRO", "--alone", code=2)
    assert "at least" in refusal(*words, "-c", "PRO", "--radius", 5, code=2)
    assert "would replace" in refusal(*words, "-c", "PRO", "-o", "s", code=2)
    assert "no QM layer" in refusal(*words, code=2)


@pytest.mark.once
def test_all_solvates_what_it_builds_and_speaks_of_a_dry_site_that_it_is_given():
    built = sequence("ACE ASP NME")
    scan = [
        "-s",
        "[('torsion','ASP,2,CA','ASP,2,CB','ASP,2,CG','ASP,2,OD1',60)]",
        "--max-nodes",
        3,
        "--max-cycles",
        1,
        "--no-preopt",
    ]
    words = ["all", "-i", built.pdb, "--model", "ASP sidechain", "--movable-cutoff", 2.5, *scan]
    mlmm(*words, "-o", "wet", code=(0, 4))
    mlmm(*words, "-o", "dry", "--parm", built.parm, code=(0, 4))
    wet, dry = read_json("wet/summary.json"), read_json("dry/summary.json")
    assert wet["n_atoms"] == len(atom_lines("wet/droplet/droplet.pdb")) > 2000
    assert wet["charge"] == -1 and "site is dry" not in str(wet["warnings"])
    assert "mlmm droplet" in str(dry["warnings"])
