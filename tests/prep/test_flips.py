"""Amides and imidazole rings that an entry has the wrong way round."""

import numpy as np
import pytest
from amber import hetero, sequence, stripped, utility
from support import atom_lines, write_lines

ACETATE = {"O1": (0, 0), "C1": (1.25, 0), "O2": (1.9, 1.07), "C2": (1.98, -1.33)}


def place(lines, name):
    line = next(s for s in lines if s[12:16].strip() == name and int(s[22:26]) == 2)
    return np.array([float(line[i : i + 8]) for i in (30, 38, 46)])


def unit(vector):
    return vector / np.linalg.norm(vector)


def peptide(residue):
    return [s.replace("HIE", "HIS") for s in stripped(sequence(f"ACE {residue} NME").pdb)]


def build(lines, *words):
    files = ["-i", write_lines("in.pdb", lines), "-o", "own", "--no-relax-ligands"]
    return utility("mm-parm", *files, *words), atom_lines("own.pdb")


def acetate_facing(lines, site, mate, pivot):
    """Its oxygen lies where a hydrogen on that site of an amide would point."""
    along = unit(place(lines, site) - place(lines, pivot))
    normal = unit(np.cross(along, place(lines, mate) - place(lines, pivot)))
    outward = 0.5 * along + 0.866 * np.cross(normal, along)
    start = place(lines, site) + 2.8 * outward
    return hetero(
        "ACT", 9, [(n, *(start + a * outward + b * normal)) for n, (a, b) in ACETATE.items()]
    )


@pytest.mark.parametrize(
    ("residue", "oxygen", "nitrogen", "pivot"),
    [("ASN", "OD1", "ND2", "CG"), ("GLN", "OE1", "NE2", "CD")],
)
def test_an_amide_turns_its_hydrogens_to_an_acceptor(residue, oxygen, nitrogen, pivot):
    lines = peptide(residue)
    summary, built = build(lines + acetate_facing(lines, oxygen, nitrogen, pivot), "--add-h")
    assert summary["flipped"] == [f"{residue} 2"]
    for name, other in ((oxygen, nitrogen), (nitrogen, oxygen)):
        assert np.linalg.norm(place(built, name) - place(lines, other)) < 0.15
        lengths = [np.linalg.norm(place(s, name) - place(s, pivot)) for s in (lines, built)]
        assert lengths[0] == pytest.approx(lengths[1], abs=2e-3)
    summary, built = build(lines + acetate_facing(lines, nitrogen, oxygen, pivot), "--add-h")
    assert summary["flipped"] == []
    assert place(built, oxygen) == pytest.approx(place(lines, oxygen))


def zinc_on_carbon(lines):
    own = place(lines, "CE1")
    outward = unit(2 * own - place(lines, "ND1") - place(lines, "NE2"))
    return hetero("ZN", 9, [("ZN", *(own + 2.1 * outward))])


def test_a_histidine_binds_its_metal_by_nitrogen():
    lines = peptide("HIE")
    summary, _ = build(lines + zinc_on_carbon(lines), "--add-h")
    assert summary["flipped"] == ["HIS 2"]
    assert [(s["state"], s["reason"]) for s in summary["protonation"]] == [("HID", "metal")]
    (ligand,) = summary["metals"][0]["ligands"]
    assert (ligand["atom"], ligand["distance_angstrom"]) == ("NE2", pytest.approx(2.1, abs=0.1))


def test_what_the_user_has_settled_is_not_flipped():
    lines = peptide("HIE")
    zinc = zinc_on_carbon(lines)
    named = [s.replace("HIS", "HIE") for s in lines]
    protonated = [s.replace("HIE", "HIS") for s in atom_lines("s.pdb")]
    cases = [(lines, "--add-h", "--no-flip"), (lines,), (named, "--add-h"), (protonated, "--add-h")]
    for given, *words in cases:
        summary, built = build(given + zinc, *words)
        assert summary["flipped"] == []
        assert place(built, "ND1") == pytest.approx(place(lines, "ND1"))
