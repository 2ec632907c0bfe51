"""What `inspect` finds in a structure."""

import numpy as np
import pytest
from amber import hetero, sequence, stripped, utility
from support import mlmm, pdb_positions, refusal, write_lines


@pytest.fixture
def entry():
    """A peptide without its third residue, with an acetyl group on its serine and a zinc ion."""
    lines = [s for s in stripped(sequence("GLY SER ALA GLY CYS").pdb) if int(s[22:26]) != 3]
    x = dict(
        zip(
            [s[12:26].strip() for s in lines],
            pdb_positions(write_lines("p.pdb", lines)),
            strict=True,
        )
    )

    def beyond(atom, base, length):
        return x[atom] + length * (x[atom] - x[base]) / np.linalg.norm(x[atom] - x[base])

    carbons = [
        (f"C{i + 1}", *beyond("OG  SER     2", "CB  SER     2", 1.4 * (i + 1))) for i in range(2)
    ]
    zinc = [("ZN", *beyond("SG  CYS     5", "CB  CYS     5", 2.3))]
    other = (
        lines[0][:16]
        + "B"
        + lines[0][17:30]
        + "  50.000"
        + lines[0][38:54]
        + "  0.30"
        + lines[0][60:]
    )
    first = lines[0][:16] + "A" + lines[0][17:]
    return write_lines(
        "entry.pdb", [first, other, *lines[1:], *hetero("ETH", 7, carbons), *hetero("ZN", 8, zinc)]
    )


def test_ligands_links_metals_and_gaps_are_found_under_the_numbers_of_the_file(entry):
    summary = utility("inspect", "-i", entry)
    (chain,), (ligand,), (metal,) = summary["chains"], summary["ligands"], summary["metals"]
    assert chain["gaps"] == [["SER 2", "GLY 4"]] and summary["has_alternate_locations"]
    assert (ligand["selection"], ligand["formula"], ligand["bonds"]) == ("ETH L:7", "C2", "C1-C2")
    (link,), (sulfur,) = ligand["covalent_links"], metal["ligands"]
    assert link["atoms"] == ["L:ETH,7,C1", "SER,2,OG"] == summary["contacts"][0]["atoms"]
    assert sulfur["atoms"][1] == "CYS,5,SG" and sulfur["distance_angstrom"] == 2.3
    x = pdb_positions(entry)
    for contact in summary["contacts"]:
        a, b = np.subtract(contact["indices"], 1)
        assert contact["distance_angstrom"] == pytest.approx(np.linalg.norm(x[a] - x[b]), abs=0.006)


def test_measurements_take_numbers_and_names(entry):
    tuples = "[('GLY,1,N',3),('CYS,5,CB','CYS,5,SG','L:ZN,8,ZN'),(1,3,4,5)]"
    summary = utility("inspect", "-i", entry, "--measure", tuples, "--near", "ZN", "--radius", 2.5)
    bond, angle, torsion = summary["measurements"]
    assert bond["indices"] == [1, 3] and bond["value"] == pytest.approx(1.45, abs=0.02)
    assert angle["value"] == pytest.approx(180, abs=0.2) and torsion["kind"] == "torsion"
    assert abs(torsion["value"]) < 1 and len(summary["contacts"]) == 1
    own = utility("inspect", "-i", entry, "--near", "CYS 5 sidechain")["contacts"]
    assert own and not any("CYS,5" in contact["atoms"][1] for contact in own)
    assert "Metal Zn in ZN L:8" in mlmm("inspect", "-i", entry).stdout
    assert "matches no residue" in refusal("inspect", "-i", entry, "--near", "HEM", code=2)
