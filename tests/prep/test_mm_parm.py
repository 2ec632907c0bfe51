"""mm-parm, on real AmberTools."""

import json
import re
import shutil
import sys
from pathlib import Path

import droplet
import parmed
import pytest
from amber import hetero, leap, moved, sequence, stripped, terms_of, utility
from support import (
    BIN,
    DATA,
    PROJECT,
    atom_lines,
    mlmm,
    need,
    needs_shared,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
)

ACETATE = [
    ("C1", 0, 0, 0),
    ("C2", 1.52, 0, 0),
    ("O1", 2.11, 1.11, 0),
    ("O2", 2.11, -1.11, 0),
]
QUICK = "--no-relax-ligands"


def build(*words):
    return utility("mm-parm", "-o", "own", *words)


def labels():
    return [residue.name for residue in parmed.load_file("own.parm7").residues]


@pytest.mark.once
@pytest.mark.parametrize(
    ("library", "residues", "ff_set"),
    [
        ("protein.ff19SB", "NALA ARG ASH CYS GLU HID HIP LYN MET PRO TRP CVAL", "ff19SB"),
        ("protein.ff14SB", "NSER ASP GLH HIE LYS MET TYR CTHR", "ff14SB"),
        ("DNA.OL21", "DA5 DC DT DG3", "ff19SB"),
        ("RNA.OL3", "A5 C U G3", "ff19SB"),
        ("lipid21", "PA PC OL", "ff19SB"),
    ],
)
def test_each_molecule_gets_what_its_own_force_field_gives(library, residues, ff_set):
    given = leap(f"source leaprc.{library}\ns = sequence {{{residues}}}")
    write_lines("in.pdb", [s for s in atom_lines(given.pdb) if "H5''" not in s])  # one lies on H5'
    build("-i", "in.pdb", "--ff-set", ff_set)
    assert terms_of("own.parm7") == terms_of(given.parm)


def test_what_cannot_take_effect_is_named():
    lines = atom_lines(sequence("ACE CYX NME").pdb) + hetero("MG", 9, [("MG", 20, 20, 20)])
    words = ["-i", write_lines("in.pdb", lines), "-l", "MG:1"]
    warnings = " ".join(build(*words, "--ph", 5)["warnings"])
    assert "--ph has no" in warnings and "CYX 2 has no partner" in warnings
    assert "charge of MG, which is 2" in warnings
    pocket = utility("extract", *words, "-c", "MG")
    assert pocket["total_charge"] == 2 and "counts as 2" in pocket["warnings"][0]


def test_a_sound_input_is_left_as_it_is(peptide):
    text = peptide.pdb.read_text().lower().replace("wat", "sol").replace("\n", "\r\n")
    Path("-a b;c.pdb").write_bytes(text.encode())
    summary = utility("mm-parm", "-i", "./-a b;c.pdb", "--keep-temp")
    assert summary["input_matches"] and summary["pdb"] is None and not summary["warnings"]
    assert summary["total_charge"] == -1
    assert len(list(Path().glob("parm7build_*/leap.in"))) == 1
    summary_of("sp", *peptide.args, "--parm", "./-a b;c.parm7")


def test_states_follow_the_hydrogens():
    given = sequence("NALA HID HIE HIP ASH GLH LYN CALA")
    text = given.pdb.read_text()
    for state, plain in {
        "HID": "HIS",
        "HIE": "HIS",
        "HIP": "HIS",
        "ASH": "ASP",
        "GLH": "GLU",
        "LYN": "LYS",
    }.items():
        text = text.replace(state, plain)
    build("-i", write_lines("in.pdb", [text]))
    assert terms_of("own.parm7") == terms_of(given.parm)


@pytest.mark.once
@pytest.mark.parametrize(
    ("ph", "states", "charge"),
    [(2, "ASH HIP CYS LYS HIE", 2), (12, "ASP HIE CYM LYN HIE", -2)],
)
def test_hydrogens_by_ph(ph, states, charge):
    lines = stripped(sequence("NALA ASP HID CYS LYS HIE CALA").pdb)
    lines = [s.replace("HID", "HIS") for s in lines] + hetero("HOH", 20, [("O", 0, 9, 9)])
    summary = build("-i", write_lines("in.pdb", lines), "--add-h", "--no-flip", "--ph", ph)
    assert labels() == ["ALA", *states.split(), "ALA", "WAT"]
    assert summary["total_charge"] == charge and not summary["warnings"]
    assert len(atom_lines("own.pdb")) == summary["n_atoms"] and not summary["input_matches"]


def test_chains_gaps_disulfides_and_ions():
    lines = stripped(sequence("NALA CYS GLY GLY GLY CALA").pdb)
    sulfur = next(s for s in lines if " SG " in s)
    x, y, z = (float(sulfur[i : i + 8]) for i in (30, 38, 46))
    first = [s[:21] + "A" + s[22:] for s in lines if int(s[22:26]) != 4]
    # The second chain is the first, inverted through a point 1 Å beyond the sulfur.
    second = [
        moved(s[:21] + "B" + s[22:], lambda p: [2 * x - p[0], 2 * y - p[1], 2 * z + 2.04 - p[2]])
        for s in lines
    ]
    ions = hetero("na+", 30, [("na+", 0, 20, 0)]) + hetero("CA", 31, [("CA", 0, 25, 0)])
    write_lines("in.pdb", first + second + ions)
    summary = build("-i", "in.pdb")
    assert (summary["n_disulfides"], summary["total_charge"]) == (1, 3)
    assert "glycine closes, after GLY A:3" in summary["warnings"][0]
    bonds = parmed.load_file("own.parm7").bonds
    assert sum(b.atom1.name == b.atom2.name == "SG" for b in bonds) == 1
    given = {s[21:26] for s in first + second + ions}
    assert {s[21:26] for s in atom_lines("own.pdb")} == given | {"A   4"}
    assert build("-i", "in.pdb", "--chains", "B,L", "--drop", "CA")["n_residues"] == 7
    assert "no chain 'Z'" in refusal("mm-parm", "-i", "in.pdb", "--chains", "Z", code=2)
    joined = build("-i", write_lines("in.pdb", first), "--no-add-ter")
    assert any("TER" in warning for warning in joined["warnings"])


# A name that tleap would read as a number, and one that it has for a sugar.
@pytest.mark.parametrize("name", ["017", pytest.param("PGA", marks=pytest.mark.once)])
def test_ligands(name):
    chlorine = [("CL1", -0.6, 0, 1.68)]
    lines = hetero(name, 1, ACETATE + chlorine)
    lines += [
        moved(s, lambda p: [p[0], p[1], p[2] + 8]) for s in hetero(name, 2, ACETATE + chlorine)
    ]
    words = ["-i", write_lines("in.pdb", lines), "-l", f"{name.lower()}=-1", QUICK]
    assert "--add-h" in refusal("mm-parm", *words)
    summary = build(*words, "--add-h")
    ligand = summary["ligands"][0]
    assert (ligand["formula"], ligand["n_copies"]) == ("C2H2O2Cl", 2)
    assert summary["total_charge"] == pytest.approx(-2, abs=0.01) and labels() == [name, name]
    first = terms_of("own.parm7")
    again = build("-i", "own.pdb", "--template", ligand["template"], "--frcmod", ligand["frcmod"])
    assert again["ligands"] == [] and terms_of("own.parm7") == first
    assert again["pdb"].endswith("own_parm.pdb")  # the input is never replaced
    assert "48 electrons" in refusal(
        "mm-parm", "-i", "own.pdb", "-l", f"{name}:-1", "--ligand-mult", f"{name}:2"
    )


@pytest.mark.parametrize(
    ("library", "residues", "charge"),
    [("protein.ff19SB", "NALA ARG HIE GLU GLN CMET", 0), ("RNA.OL3", "A5 C G U3", -3)],
)
def test_a_ligands_hydrogens_are_those_of_ambers_templates(library, residues, charge):
    given = leap(f"source leaprc.{library}\ns = sequence {{{residues}}}")
    heavy = stripped(given.pdb)
    atoms = [
        (f"{line[12:16].strip()[0]}{i}", *position)
        for i, (line, position) in enumerate(
            zip(heavy, pdb_positions(write_lines("h.pdb", heavy)), strict=True)
        )
    ]
    words = [
        "-i",
        write_lines("in.pdb", hetero("LIG", 1, atoms)),
        "-l",
        charge,
        "--add-h",
        "--dry-run",
    ]
    assert (
        f"got {len(atom_lines(given.pdb)) - len(heavy)} hydrogens" in mlmm("mm-parm", *words).stderr
    )


def test_a_type_that_only_gaff2_has_keeps_its_parameters():
    """Guanidinium's nitrogens are nv, for which GAFF 1 would lend those of nh."""
    need(shutil.which("antechamber"), "AmberTools")
    droplet.build(Path("built"))
    mlmm("mm-parm", "-i", "built/GAI.pdb", "-l", "GAI:1", "-o", "g")
    gaff2 = parmed.amber.AmberParameterSet(f"{sys.prefix}/dat/leap/parm/gaff2.dat")
    bonds = parmed.load_file("g.parm7").bonds
    assert {atom.type for bond in bonds for atom in (bond.atom1, bond.atom2)} == {"cz", "nv", "hn"}
    for bond in bonds:
        assert bond.type.k == pytest.approx(gaff2.bond_types[bond.atom1.type, bond.atom2.type].k)


def test_the_users_library_and_parameters():
    given = leap(
        "source leaprc.protein.ff19SB\nXYZ = copy SER\nset XYZ name XYZ\nset XYZ.1 name XYZ\n"
        "set XYZ.1.OG type Ox\nsaveoff XYZ xyz.lib\ns = sequence {ACE SER NME}"
    )
    write_lines("in.pdb", [s.replace("SER", "XYZ") for s in atom_lines(given.pdb)])
    words = ["-i", "in.pdb", "--template", "xyz.lib", "-l", "XYZ:0"]
    assert "XYZ 2" in refusal("mm-parm", *words)
    assert "Ox" in Path("in_build.log").read_text()
    frcmod = """Ox
MASS
Ox 16.0

BOND
2C-Ox 333.0 1.41
Ox-HO 553.0 0.96

ANGLE
XC-2C-Ox 50.0 109.5
H1-2C-Ox 50.0 109.5
2C-Ox-HO 55.0 108.5

DIHE
X -2C-Ox-X  3 0.5 0.0 3.0

NONBON
  Ox 1.721 0.2104

"""
    Path("my file.frcmod").write_bytes(frcmod.replace("\n", "\r\n").encode())
    build(*words, "--frcmod", "my file.frcmod")
    assert 333 in [bond.type.k for bond in parmed.load_file("own.parm7").bonds]


def test_failures_name_the_residue_and_atom(peptide):
    def failure(lines):
        return refusal("mm-parm", "-i", write_lines("in.pdb", lines))

    lines = [s[:21] + "Q" + s[22:] for s in atom_lines(peptide.pdb)]
    line = failure([s.replace(" OG ", " OZ ") for s in lines])
    assert "OZ of SER Q:2" in line and "in_build.log" in line
    assert "Created a new atom" in Path("in_build.log").read_text()
    assert "HG of ALA Q:2" in failure([s.replace("SER", "ALA") for s in lines if " OG " not in s])
    assert "XE of XE L:1 is of an element" in failure(hetero("XE", 1, [("XE", 0, 0, 0)]))
    assert not list(Path().glob("in.parm7")) + list(Path().glob("parm7build_*"))


def test_a_missing_program_is_named(peptide, monkeypatch):
    Path("bin").mkdir()
    shutil.copy(BIN / "mlmm", "bin")
    shutil.copytree(BIN.parent / "lib", "lib", symlinks=True)
    home = Path(shutil.which("tleap")).parents[1]
    monkeypatch.setattr("support.BIN", Path("bin").resolve())
    bare = {"PATH": "/nowhere", "AMBERHOME": ""}
    complaint = mlmm("mm-parm", "-i", peptide.pdb, env=bare, code=1).stderr
    assert "tleap" in complaint and "conda-forge ambertools" in complaint
    mlmm("mm-parm", "-i", peptide.pdb, "--dry-run", env=bare | {"AMBERHOME": str(home)})


def test_the_tools(serve, peptide):
    server = serve()
    built = server.call(
        "prepare_amber_topology",
        input_pdb=str(peptide.plain),
        output_prefix="d/p",
        ff_set="ff14SB",
        drop="WAT",
    )["summary"]
    assert built["n_residues"] == 6 and "CMAP" not in Path(built["parm7"]).read_text()
    pocket = server.call(
        "extract_pocket",
        complex_pdb=built["pdb"],
        ligand_id="ASP",
        radius_angstrom=0,
        output_pdb="pocket.pdb",
    )["summary"]
    assert (pocket["n_atoms_extracted"], pocket["total_charge"]) == (
        12 + 7,
        -1,
    )  # with both peptide bonds


@needs_shared
@pytest.mark.once
def test_the_documented_way_from_a_raw_entry_to_a_minimum():
    shutil.copy(DATA / "pdb/2CHT.pdb", ".")
    commands = re.findall(r"^mlmm (.*)", (PROJECT / "docs/preparation.md").read_text(), re.M)
    said = {command.split()[0]: utility(*command.split()) for command in commands}
    assert said["mm-parm"]["ligands"][0]["formula"] == "C10H10O6"  # the entry's, as a dianion
    assert said["mm-parm"]["n_atoms"] == 6161 and {s[21] for s in atom_lines("cm.pdb")} == set(
        "ABC"
    )
    assert said["extract"]["total_charge"] == -2 and said["check"]["status"] == "ok"
    minimum = json.loads(Path("result_opt/summary.json").read_text())
    assert (minimum["status"], minimum["warnings"]) == ("converged", [])
    assert atom_lines("back_layered.pdb") == atom_lines("layered.pdb")
