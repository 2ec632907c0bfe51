"""extract: selection, truncation, caps and charge."""

import json
from pathlib import Path

import numpy as np
import pytest
from amber import hetero, sequence, utility
from support import atom_lines, mlmm, pdb_positions, refusal, summary_of, write_lines

AMINO, ALPHA, CARBONYL = "N H H1 H2 H3", "CA HA HA2 HA3", "C O OXT"
AMIDE = None  # of this residue, only C and O are kept


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("chain"))
        pdb = sequence("NLYS ALA ASP ALA SER ALA PRO ALA CGLU").pdb
    return [line[:21] + "A" + line[22:] for line in atom_lines(pdb)]


def key(line):
    return int(line[22:26]), line[12:16].strip()


def probe(chain, *atoms, name="MG1"):
    """A ligand with an atom 0.3 Å from each of these, so that a radius of 0.5 Å finds just them.

    They are metals, which count as bonded to nothing."""
    places = [[float(s[i : i + 8]) for i in (30, 38, 46)] for s in chain if key(s) in atoms]
    return hetero("LIG", 50, [(name, x, y, z + 0.3) for x, y, z in places])


def extract(lines, *words, center="LIG"):
    files = ["-i", write_lines("in.pdb", lines), "-o", "pocket.pdb"]
    return utility("extract", *files, "-c", center, "-r", 0.5, *words)


def removed(chain):
    """For each residue of the pocket, the atoms that it lost."""
    kept = {key(line) for line in atom_lines("pocket.pdb") if line[21] == "A"}
    return {
        number: {name for n, name in map(key, chain) if n == number and (n, name) not in kept}
        for number, _ in kept
    }


@pytest.mark.parametrize(
    ("touched", "words", "lost", "charge", "n_caps"),
    [
        ([(3, "OD1")], [], {3: f"{AMINO} {ALPHA} {CARBONYL}"}, -1, 1),
        ([(3, "OD1"), (4, "CB")], [], {2: AMIDE, 3: "", 4: CARBONYL}, -1, 2),
        ([(3, "O")], [], {1: AMIDE, 2: "", 3: "", 4: CARBONYL}, -1, 2),
        ([(1, "H1")], [], {1: "", 2: CARBONYL}, 2, 1),
        ([(9, "OXT")], [], {7: AMIDE, 8: "", 9: ""}, -2, 1),
        ([(9, "OE1")], [], {9: f"{AMINO} {ALPHA} {CARBONYL}"}, -1, 1),
        ([(7, "CG")], [], {6: AMIDE, 7: CARBONYL}, 0, 2),
        ([(3, "O")], ["--exclude-backbone"], {}, 0, 0),
        ([(7, "CG")], ["--exclude-backbone"], {6: AMIDE, 7: CARBONYL}, 0, 2),
        (
            [(3, "OD1"), (4, "CB")],
            ["--exclude-backbone"],
            dict.fromkeys((3, 4), f"{AMINO} {ALPHA} {CARBONYL}"),
            -1,
            2,
        ),
        ([(3, "OD1")], ["--selected-resn", "A:2"], {1: AMIDE, 2: "", 3: CARBONYL}, -1, 2),
    ],
)
def test_truncation(chain, touched, words, lost, charge, n_caps):
    lines = chain + probe(chain, *touched)
    summary = extract(lines, *words, "-l", 0)
    names = {n: {name for m, name in map(key, chain) if m == n} for n in lost}
    assert removed(chain) == {
        n: names[n] - {"C", "O"} if atoms is AMIDE else set(atoms.split()) & names[n]
        for n, atoms in lost.items()
    }
    assert summary["total_charge"] == charge
    assert extract(lines, *words, "--add-linkh")["n_link_hydrogens"] == n_caps


@pytest.mark.parametrize("seed", range(4))
def test_any_pocket_has_plain_cuts_and_the_topologys_charge(seed):
    given = sequence("NLYS GLY ASP PRO PRO SER ARG GLY HIP PRO CGLU")
    rng = np.random.default_rng(seed)
    centre, *others = map(str, rng.choice(11, 3, replace=False) + 1)
    words = ["-c", centre, "--selected-resn", ",".join(others), "-r", rng.uniform(0, 2.5)]
    words += ["--exclude-backbone"] * (seed % 2)
    charge = utility("extract", "-i", given.pdb, "-o", "pocket.pdb", *words)["total_charge"]
    model = ["--parm", given.parm, "--model-pdb", "pocket.pdb", "-q", int(charge)]
    said = mlmm("sp", "-i", given.pdb, *model, "--dry-run").stderr
    assert "link" not in said and "charge" not in said


def test_caps_make_a_closed_shell_cluster(chain):
    summary = extract(chain, "--add-linkh", "--selected-resn", "3", "--out-json", center="5")
    assert json.loads(Path("result.json").read_text())["n_atoms_extracted"] == 11 + 6 + 6
    assert summary["n_link_hydrogens"] == 4  # the serine has both its peptide bonds
    summary_of("sp", "-i", "pocket.pdb", "-q", -1, "--no-detect-layer")
    far = hetero("NA", 60, [("NA", 0, 0, 20)])
    extract(chain + far, "--add-linkh", "--selected-resn", "3", center="NA")
    lines = Path("pocket.pdb").read_text().splitlines()
    assert lines[-3] == "TER" and lines[-2].startswith("HETATM    8  HL  LKH L   1")
    ca, cb = (pdb_positions("in.pdb")[list(map(key, chain)).index((3, n))] for n in ("CA", "CB"))
    expected = cb + 1.09 * (ca - cb) / np.linalg.norm(ca - cb)
    assert pdb_positions("pocket.pdb")[-1] == pytest.approx(expected, abs=1e-3)
    summary_of("sp", "-i", "pocket.pdb", "-q", 0, "--no-detect-layer")


def test_the_second_radius_waters_and_disulfides(chain):
    def residues(*args):
        return [label for label in extract(*args)["residues"] if label != "LIG L:50"]

    second = ["-r", 0, "--radius-het2het", 0.5]
    assert residues(chain + probe(chain, (3, "OD1"), (8, "CB")), *second) == ["ASP A:3"]
    assert residues(chain + probe(chain, (3, "OD1"), name="H1"), *second) == []
    wet = hetero("LIG", 50, [("C1", 0, 0, 0)]) + hetero("HOH", 51, [("O", 0, 0, 0.4)])
    assert (residues(wet), residues(wet, "--no-include-H2O")) == (["HOH L:51"], [])
    bridge = [
        line for n, z in enumerate((0.4, 2.8, 6)) for line in hetero("CYX", n, [("S", 0, 0, z)])
    ]
    bridge = [line.replace("   S CYX", " SG  CYX") for line in bridge]
    assert residues(bridge + wet[:1]) == ["CYX L:0", "CYX L:1"]


def test_ways_to_name_the_centre(chain):
    lines = chain + hetero("LIG", 3, [("C1", 0, 0, 30)]) + hetero("LIG", 4, [("C1", 0, 0, 40)])
    lines[-1] = lines[-1][:26] + "B" + lines[-1][27:]
    for center, expected in {
        "3": ["ASP A:3", "LIG L:3"],
        "L:3": ["LIG L:3"],
        "4b": ["LIG L:4B"],
        "A:2 L:4B": ["ALA A:2", "LIG L:4B"],
        "lig": ["LIG L:3", "LIG L:4B"],
        write_lines("part.pdb", lines[-1:]): ["LIG L:4B"],
    }.items():
        summary = extract(lines, "-l", 0, center=center)
        assert summary["residues"] == expected
        assert bool(summary["warnings"]) == (center in ("3", "lig"))
    assert "matches no residue" in refusal("extract", "-i", "in.pdb", "-c", "SAM", code=2)


def test_charges():
    names = ["GPP", "GPP", "SAM", "MG", "HD1"]
    lines = [hetero(name, n, [("C", 0, 0, 0.2 * n)])[0] for n, name in enumerate(names)]

    def charges(*words):
        summary = extract(lines, "-r", 5, *words, center="GPP")
        return summary["total_charge"], summary["unknown_residue_charges"]

    assert charges("-l", -3) == (-1, {"GPP": -1.5, "SAM": 0, "HD1": 0})
    assert charges("-l", "gpp:-3,SAM=1,MG:7") == (-3, {"GPP": -3, "SAM": 1, "HD1": 0})
    assert charges("--modified-residue", "HD1:1,SAM") == (3, {"GPP": 0})
    assert extract(lines, "-r", 5, "-l", -2, center="MG")["total_charge"] == 0


def test_several_inputs_get_one_selection(chain):
    for name, atom in {"r": (3, "OD1"), "p": (5, "OG")}.items():
        write_lines(f"{name}.pdb", chain + probe(chain, atom))
    words = ["extract", "-i", "r.pdb", "p.pdb", "-c", "LIG", "-r", 0.5]
    assert utility(*words)["residues"] == ["ASP A:3", "SER A:5", "LIG L:50"]
    mlmm(*words, "-o", "both.pdb")
    assert atom_lines("both.pdb") == atom_lines("pocket_r.pdb") + atom_lines("pocket_p.pdb")
    assert Path("both.pdb").read_text().count("ENDMDL") == 2
    assert "replace an input" in refusal(*words, "-o", "r.pdb", code=2)
    write_lines("p.pdb", chain[1:] + probe(chain, atom))
    assert "does not match" in refusal(*words)
