"""fix-altloc and add-elem-info."""

from pathlib import Path

import gemmi
import pytest
from amber import utility
from support import DATA, atom_lines, mlmm, needs_shared, refusal, write_lines


def atom(name, label, residue, number, occupancy):
    x = ord(label) / 10 + len(name) + 10 * int(number[0]) + 5 * (number[1] == "A")
    names = f"{name:<3}{label}{residue} A{number:>5}"
    return f"ATOM      1  {names}   {x:8.3f}   0.000   0.000{occupancy:6.2f}  9.00"


SPLIT = [
    atom("N", " ", "SER", "5 ", 1),
    atom("CB", "A", "SER", "5 ", 0.3),
    atom("CB", "B", "SER", "5 ", 0.7),
    atom("OG", "A", "SER", "5 ", 0.6),  # atom by atom, the conformers would be mixed
    atom("OG", "B", "SER", "5 ", 0.4),
    atom("N", "A", "GLY", "5A", 0.5),  # an insertion, and a tie
    atom("N", "B", "GLY", "5A", 0.5),
    atom("N", "A", "PRO", "6 ", 0.2),  # two different residues
    atom("CD", "A", "PRO", "6 ", 0.2),
    atom("N", "B", "ALA", "6 ", 0.8),
    atom("O", "C", "HOH", "7 ", 0.2),  # only one conformer, and not the first
]


def with_ellipsoids(lines):
    return [line for s in lines for line in (s, "ANISOU" + s[6:28] + "   1000" * 6)]


def test_one_conformer_a_residue():
    write_lines("a.pdb", ["REMARK kept", *with_ellipsoids(SPLIT)])
    summary = utility("fix-altloc", "-i", "a.pdb")
    kept = [SPLIT[i][:16] + " " + SPLIT[i][17:] for i in (0, 2, 4, 5, 9, 10)]
    assert Path("a_clean.pdb").read_text().splitlines() == ["REMARK kept", *with_ellipsoids(kept)]
    assert (summary["n_altloc_residues"], summary["n_atoms_removed"]) == (4, 5)
    assert "--overwrite" in refusal("fix-altloc", "-i", "a.pdb", code=2)
    mlmm("fix-altloc", "-i", "a.pdb", "--overwrite")


def test_directories_and_changes_in_place():
    Path("d/sub").mkdir(parents=True)
    write_lines("d/plain.pdb", SPLIT[:1])
    write_lines("d/sub/a.PDB", SPLIT)
    assert utility("fix-altloc", "-i", "d/")["n_files"] == 1
    mlmm("fix-altloc", "-i", "d", "--recursive", "-o", "d/out")
    assert len(atom_lines("d/out/sub/a.PDB")) == 6 and Path("d_clean/plain.pdb").exists()
    mlmm("fix-altloc", "-i", "d", "--recursive", "--inplace")
    assert [str(path) for path in Path().rglob("*.bak")] == ["d/sub/a.PDB.bak"]
    assert atom_lines("d/sub/a.PDB.bak") == SPLIT and len(atom_lines("d/sub/a.PDB")) == 6
    mlmm("fix-altloc", "-i", "d/plain.pdb", "--inplace", "--force")
    assert Path("d/plain.pdb.bak").exists()


def test_the_tool_writes_a_file_that_needed_nothing(serve):
    server = serve()
    write_lines("a.pdb", SPLIT[:1])
    assert server.call("fix_altloc", input_pdb="a.pdb", output_pdb="b.pdb")["status"] == "ok"
    assert atom_lines("b.pdb") == SPLIT[:1]
    reply = server.call("add_element_info", input_pdb="b.pdb", output_pdb="c.pdb")
    assert reply["summary"]["elements"] == {"N": 1}


def test_elements():
    expected = {
        " HG2 ARG": " H",
        " CA  ARG": " C",
        "CA    CA": "CA",
        " NA  HEM": " N",
        "FE   HEM": "FE",
        "NA    NA": "NA",
        "HG    HG": "HG",
        "NI    NI": "NI",
        " I   IOD": " I",
        " H1  NH4": " H",
        " D1  DOD": " H",
        "SE   MSE": "SE",
        "CL1  LIG": "CL",
        "BR   LIG": "BR",
        " PA  LIG": " P",
        " QQ  LIG": "",
    }
    lines = [SPLIT[0][:12] + names + SPLIT[0][20:] for names in expected]
    done = mlmm("add-elem-info", "-i", write_lines("a.pdb", lines))
    assert [line[76:] for line in atom_lines("a_add_elem.pdb")] == list(expected.values())
    assert "QQ of LIG" in done.stdout and atom_lines("a.pdb") == lines
    write_lines("a.pdb", [lines[0].ljust(76) + "HG"])
    for words, symbol in ([], "HG"), (["--overwrite"], " H"):
        mlmm("add-elem-info", "-i", "a.pdb", "--inplace", *words)
        assert atom_lines("a.pdb")[0][76:] == symbol


def contents(path):
    structure = gemmi.read_structure(str(path))
    return [
        (
            model.num,
            c.chain.name,
            str(c.residue.seqid),
            c.atom.name,
            c.atom.element.name,
            c.atom.altloc,
        )
        for model in structure
        for c in model.all()
    ]


@needs_shared
@pytest.mark.parametrize(
    "name", ["1A8O.pdb", "1GBT.cif", "1GDU.pdb", "2CHT.pdb", "2KOC.pdb", "5QK8.pdb"]
)
def test_real_entries(name):
    source = DATA / "pdb" / name
    bare, restored, clean = (stem + source.suffix for stem in ("bare", "restored", "clean"))
    if source.suffix == ".cif":
        document = gemmi.cif.read(str(source))
        symbols = document[0].find_values("_atom_site.type_symbol")
        for i in range(len(symbols)):
            symbols[i] = "?"
        document.write_file(bare)
    else:
        lines = source.read_text().splitlines()
        write_lines(bare, [s[:76] if s.startswith(("ATOM", "HETATM")) else s for s in lines])
    assert utility("add-elem-info", "-i", bare, "-o", restored)["n_assigned"] == len(
        contents(source)
    )
    assert contents(restored) == contents(source)
    assert [s[76:78] for s in atom_lines(restored) if name.endswith("pdb")] == [
        s[76:78] for s in atom_lines(source) if name.endswith("pdb")
    ]
    mlmm("fix-altloc", "-i", restored, "-o", clean)
    after = contents(clean)
    assert {row[:3] for row in after} == {row[:3] for row in contents(source)}
    assert len({row[:4] for row in after}) == len(after) and {row[5] for row in after} == {"\0"}


def test_a_water_of_a_discarded_conformer_goes_with_it():
    atoms = [
        ("OG", "A", "SER", 1, 0.0, 0.7),
        ("OG", "B", "SER", 1, 3.0, 0.3),
        ("O", "B", "HOH", 2, 0.5, 0.3),  # where the kept OG is
        ("O", "B", "HOH", 3, 9.0, 0.3),  # in nobody's way
        ("O", "A", "HOH", 4, 15.0, 0.4),  # two places of one water
        ("O", "B", "HOH", 5, 16.0, 0.6),
    ]
    lines = [
        f"ATOM      1  {name:3}{label}{residue} A{number:4}    {x:8.3f}{0:8.3f}{0:8.3f}{share:6.2f}"
        for name, label, residue, number, x, share in atoms
    ]
    said = mlmm("fix-altloc", "-i", write_lines("a.pdb", lines), "-o", "b.pdb").stderr
    assert [int(line[22:26]) for line in atom_lines("b.pdb")] == [1, 3, 5]
    assert "HOH A:2" in said and "HOH A:4" in said
