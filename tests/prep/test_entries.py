"""What raw entries hold beside one clean chain: assemblies, alternatives and free amino acids."""

from pathlib import Path

import gemmi
import numpy as np
import pytest
from amber import hetero, moved, sequence, stripped, utility
from support import atom_lines, mlmm, pdb_positions, refusal, write_lines


def in_chain(lines, chain):
    return [line[:21] + chain + line[22:] for line in lines]


def peptide(residues="NALA ARG CALA"):
    """Its atoms all lie at least 2.5 Å from the z axis, on one side."""
    lines = in_chain(stripped(sequence(residues).pdb), "A")
    x = pdb_positions(write_lines("first.pdb", lines))
    nearest = x[x[:, 0].argmin()]
    return [moved(line, lambda place: place - nearest + (2.5, 0, 0)) for line in lines]


def header(*operators):
    rows = ["BIOMOLECULE: 1", "APPLY THE FOLLOWING TO CHAINS: A"]
    for number, (turn, shift) in enumerate([(np.eye(3), (0, 0, 0)), *operators], 1):
        for i in range(3):
            values = "".join(f"{value:10.6f}" for value in turn[i])
            rows.append(f"  BIOMT{i + 1} {number:3}{values}{shift[i]:15.5f}")
    return [f"REMARK 350 {row}" for row in rows]


TWOFOLD = (np.diag([-1.0, -1, 1]), (0, 0, 0))
ZINC = in_chain(hetero("ZN", 9, [("ZN", 0, 0, 3)]), "A")


def chains_built(path, *words):
    summary = utility("mm-parm", "-i", path, "--add-h", "-o", "own", *words)
    return "".join(dict.fromkeys(line[21] for line in atom_lines("own.pdb"))), summary


def test_a_site_on_a_symmetry_axis_gets_its_other_half():
    far = (np.eye(3), (0, 0, 60))
    entry = write_lines("in.pdb", [*header(TWOFOLD, far), *peptide(), "TER", *ZINC])
    chains, summary = chains_built(entry)
    assert chains == "AB" and summary["n_residues"] == 7  # the zinc is its own copy
    assert any("copy of chain A" in w and "ZN A:9" in w for w in summary["warnings"])
    lines, x = atom_lines("own.pdb"), pdb_positions("own.pdb")
    first, second = (x[[s[12:16] == " CA " and s[21] == c for s in lines]] for c in "AB")
    assert second == pytest.approx(first @ TWOFOLD[0], abs=1e-3)
    assert "matches" in refusal(
        "check", "-i", "own.pdb", "--parm", "own.parm7", "--model", "1-2", code=2
    )

    structure = gemmi.read_structure(entry)
    structure.setup_entities()
    structure.make_mmcif_document().write_file("in.cif")
    assert chains_built("in.cif")[1]["n_atoms"] == summary["n_atoms"]
    Path("saved.pdb").write_bytes(
        b"\xef\xbb\xbf" + Path(entry).read_bytes().replace(b"\n", b"\r\n")
    )
    assert chains_built("saved.pdb")[0] == "AB"
    assert chains_built(entry, "--no-assembly")[0] == "A"


def test_an_assembly_that_is_whole_already_gains_nothing_and_a_cut_one_is_named():
    first = peptide()
    second = in_chain([moved(line, lambda place: TWOFOLD[0] @ place) for line in first], "B")
    entry = write_lines("in.pdb", [*header(TWOFOLD), *first, "TER", *second, "TER", *ZINC])
    assert chains_built(entry)[1]["n_residues"] == 7
    warnings = chains_built(entry, "--chains", "A", "--no-assembly")[1]["warnings"]
    assert any("leaves out chain B, which touches ZN A:9" in warning for warning in warnings)


def test_dropping_an_amino_acid_by_name_spares_the_chain():
    chain = peptide()
    free = [
        moved(f"HETATM{s[6:22]}  50{s[26:]}", lambda place: np.add(place, (0, 0, 20)))
        for s in chain
        if s[17:20] == "ARG"
    ]
    summary = chains_built(write_lines("in.pdb", [*chain, "TER", *free]), "--drop", "arg")[1]
    assert (summary["n_residues"], summary["total_charge"]) == (3, 1)
    assert "part of a chain" in refusal("mm-parm", "-i", "in.pdb", "--drop", "ALA", code=2)


def labelled(lines, label, occupancy):
    return [f"{s[:16]}{label}{s[17:54]}{occupancy:6.2f}{s[60:]}" for s in lines]


def kept_of(lines):
    mlmm("fix-altloc", "-i", write_lines("in.pdb", lines), "-o", "one.pdb", "--overwrite")
    return [(s[17:20], float(s[30:38])) for s in atom_lines("one.pdb")]


def test_a_ligand_keeps_the_conformer_that_it_is_bonded_to():
    free = labelled(hetero("CYS", 1, [("SG", -3, 0, 0)]), "A", 0.6)
    bound = labelled(hetero("CYS", 1, [("SG", 0, 0, 0)]), "B", 0.4)
    cysteine = [line[:76] + " S" for line in free + bound]
    ligand = labelled(hetero("LIG", 2, [("C1", 1.8, 0, 0)]), "B", 0.4)
    assert kept_of(cysteine) == [("CYS", -3)]
    assert kept_of(cysteine + ligand) == [("CYS", 0), ("LIG", 1.8)]


def test_of_two_ligands_in_one_place_the_more_occupied_stays():
    first = labelled(hetero("ACT", 1, [("C1", 0, 0, 0), ("O1", -1.3, 0, 0)]), "B", 0.4)
    second = labelled(hetero("EDO", 2, [("O1", 1.4, 0, 0)]), "A", 0.6)
    assert kept_of(first + second) == [("EDO", 1.4)]


def test_a_ligands_other_pose_is_named_and_can_be_taken():
    poses = [
        labelled(hetero("NH3", 5, [("N", x, 0, 0)]), label, 0.5)
        for x, label in ((0, "A"), (3, "B"))
    ]
    entry = write_lines("in.pdb", poses[0] + poses[1])
    assert "NH3 L:5 has A (occupancy 0.50) and not B" in mlmm("inspect", "-i", entry).stderr
    assert "poses" not in mlmm("inspect", "-i", entry, "--altloc", "L:5=B").stderr
    chains_built(entry, "--altloc", "L:5=b")
    assert pdb_positions("own.pdb")[0] == pytest.approx((3, 0, 0))
    assert "no alternate location C" in refusal("mm-parm", "-i", entry, "--altloc", "5=C", code=2)
