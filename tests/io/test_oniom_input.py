"""oniom-export and oniom-import."""

import os
import re
from pathlib import Path

import numpy as np
import parmed
import pytest
from amber import leap, moved, utility
from gaussian import Deck
from support import (
    DATA,
    KCAL,
    atom_lines,
    b_factors,
    mlmm,
    needs_shared,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    xyz_positions,
)

BY_HAND = """%chk=x.chk
#P ONIOM(HF/3-21G:PM6:UFF)
   units=au ! bohr

0 1 is the title

1,1,1,1,1,1,-1,2
O-O_3--0.8(PDBName=O,ResNum=1),0,0.,0.,0.,H
1 -1 1.8 0 0 Medium H-H_ 1
cl2 0 2 3.5D0 low

"""


def mm_energy(*words):
    return summary_of("sp", *words, "--no-cmap")["energy_terms"]["real_mm"] * KCAL


def test_a_gaussian_deck_gives_our_energy(peptide):
    rng = np.random.default_rng(0)
    shaken = [moved(s, lambda p: p + rng.normal(0, 0.03, 3)) for s in atom_lines(peptide.pdb)]
    words = [*peptide.args, "-i", write_lines("shaken.pdb", shaken)]
    summary = utility("oniom-export", *words, "-o", "a b.gjf", "--nproc", 4, "--mem", "2GB")
    deck = Deck("a b.gjf")
    assert deck.energy() == pytest.approx(mm_energy(*words), abs=1e-3)
    assert len(summary["warnings"]) == 1 and "CMAP" in summary["warnings"][0]
    assert deck.route[:3] == ["%chk=a_b.chk", "%mem=2GB", "%nprocshared=4"]
    assert deck.charges_line == "-1 1 0 1 0 1" and "C2C" in deck.types
    links = {i: row[6:] for i, row in enumerate(deck.rows) if row[6:]}
    assert links == {peptide.host: ["H-HC", str(peptide.model[0] + 1)]}
    # The model, with its link atom, must find its parameters too.
    deck.types[peptide.host] = "HC"
    inside = {*peptide.model, peptide.host}
    deck.near = [near & inside if i in inside else set() for i, near in enumerate(deck.near)]
    assert deck.bonded() > 0 and ("VDW", "HC") in deck.lines


def test_impropers_that_differ_between_like_atoms(peptide):
    """Of the amide nitrogens, one has its neighbours in another order, and one has no improper."""
    raw = parmed.amber.AmberFormat(str(peptide.parm))
    rows = np.reshape(raw.parm_data["DIHEDRALS_INC_HYDROGEN"], (-1, 5))
    first, second = np.flatnonzero(rows[:, 3] < 0)[:2]
    rows[first, [1, 3]] = -rows[first, [3, 1]]
    rows = np.delete(rows, second, axis=0)
    raw.parm_data["DIHEDRALS_INC_HYDROGEN"] = rows.ravel().tolist()
    raw.parm_data["POINTERS"][6] = len(rows)
    raw.write_parm("odd.parm7")
    rng = np.random.default_rng(0)
    shaken = [moved(s, lambda p: p + rng.normal(0, 0.08, 3)) for s in atom_lines(peptide.pdb)]
    words = [*peptide.args, "-i", write_lines("shaken.pdb", shaken), "--parm", "odd.parm7"]
    mlmm("oniom-export", *words, "-o", "a.gjf")
    assert Deck("a.gjf").energy() == pytest.approx(mm_energy(*words), abs=1e-3)


def test_fixed_links_and_links_on_nitrogen(peptide):
    host = peptide.host
    words = ["--model-indices", f"1-{host}", "--link-atom-method", "fixed", "-o", "a.com"]
    mlmm("oniom-export", *peptide.args, *words)
    deck = Deck("a.com")
    kind, nitrogen, scale = deck.rows[host][6:]
    length = np.linalg.norm(deck.x[host] - deck.x[int(nitrogen) - 1])
    assert kind == "H-H" and float(scale) * length == pytest.approx(1.01, abs=1e-5)


def test_what_gaussian_cannot_carry_is_named(peptide):
    topology = parmed.load_file(str(peptide.parm))
    parmed.tools.changeLJPair(topology, "@%OW", "@%O2", 3.0, 0.3).execute()
    parmed.tools.setBond(topology, "@1", "@2", 100, 1.0).execute()
    parmed.tools.addDihedral(topology, "@1", "@2", "@5", "@6", 1, 6, 0, 1.2, 2).execute()
    parmed.tools.addDihedral(topology, "@1", "@2", "@5", "@7", 1, 4, 33.3, 1.2, 2).execute()
    parmed.tools.scee(topology, 1.0).execute()
    for atom, name in zip(topology.atoms[-3:], ("cg", "Cg", "n+"), strict=True):
        atom.type = name
    topology.save("odd.parm7")
    summary = utility("oniom-export", *peptide.args, "--parm", "odd.parm7", "-o", "a.gjf")
    for named in ("off-diagonal", "same atom types", "period", "phases", "1-4"):
        assert named in " ".join(summary["warnings"])
    assert Deck("a.gjf").types[-3:] == ["LCG", "LCGX", "LNP"]
    water = leap("source leaprc.water.opc\ns = copy OPC")
    words = ["-i", water.pdb, "--parm", water.parm, "-q", 0, "--model-indices", "1-3"]
    assert "extra points" in refusal("oniom-export", *words, "-o", "a.gjf")


def test_what_orca_cannot_carry_is_named(peptide):
    warnings = utility("oniom-export", *peptide.args, "-o", "a.inp")["warnings"]
    assert [w for w in warnings if "ORCA's MM energy" in w and "CMAP" in w]


@pytest.mark.parametrize(
    ("words", "embedding"),
    [
        ([], "electrostatic"),
        (["--no-embedcharge"], "mechanical"),
        (["--config", "c.yaml"], "mechanical"),
    ],
)
def test_both_files_get_the_embedding(peptide, words, embedding):
    write_lines("c.yaml", ["calc: {embedcharge: false}"])
    for name in ("a.gjf", "a.inp"):
        assert utility("oniom-export", *peptide.args, *words, "-o", name)["embedding"] == embedding
    assert (")=embedcharge\n" in Path("a.gjf").read_text()) == (embedding == "electrostatic")
    assert f"  Embedding {embedding.title()}\n" in Path("a.inp").read_text()


@pytest.mark.parametrize("suffix", ["gjf", "inp"])
def test_export_then_import(peptide, serve, suffix):
    server = serve()
    server.call(
        "export_oniom_input",
        input_layered_pdb=str(peptide.pdb),
        parm7=str(peptide.parm),
        charge=-1,
        multiplicity=2,
        output_file=f"a.{suffix}",
    )
    summary = server.call("import_oniom_input", input_file=f"a.{suffix}", output_prefix="b")[
        "summary"
    ]
    assert (summary["charge"], summary["spin"], summary["warnings"]) == (-1, 2, [])
    assert xyz_positions("b.xyz") == pytest.approx(pdb_positions(peptide.pdb), abs=1e-8)
    assert list(b_factors("b_layered.pdb")) == list(b_factors(peptide.pdb))
    assert re.search(
        r"^mode=\w+ atoms=\d+ qm=5 movable=\d+ q=-1 m=2$", Path("b.xyz").read_text(), re.M
    )
    for path in ("b_layered.pdb", f"a.{suffix}"):
        assert mm_energy(*peptide.args, "-i", path) == mm_energy(*peptide.args)
    deck = Path(f"a.{suffix}")
    deck.write_bytes(("\ufeff" + deck.read_text().lower().replace("\n", "  \r\n")).encode())
    mlmm("oniom-import", "-i", deck, "--ref-pdb", peptide.plain)
    assert [s[12:66] for s in atom_lines("a_layered.pdb")] == [
        s[12:66] for s in atom_lines(peptide.pdb)
    ]
    lines = atom_lines(peptide.plain)
    lines[-1], lines[-2] = lines[-2], lines[-1]
    words = ["oniom-import", "-i", deck, "--ref-pdb", write_lines("swapped.pdb", lines)]
    assert "digest records" in refusal(*words)
    deck.write_text(deck.read_text().replace("atom-order", ""))
    assert "no digest" in refusal(*words, code=2)
    mlmm(*words, "--allow-unverified-ref-order")


def test_an_orca_deck(peptide):
    words = ["oniom-export", "-i", peptide.plain, "--parm", peptide.parm, "-q", 0, "-o", "d/a.txt"]
    assert "--mode" in refusal(*words, code=2)
    words += ["--mode", "orca", "--model-indices", peptide.indices, "--near", 0, "--total-mult", 3]
    assert "orca_mm" in mlmm(*words, env={"PATH": "/nowhere"}).stderr
    serine = [i for i, line in enumerate(atom_lines(peptide.plain)) if "SER" in line]
    assert f"""%pal nprocs 8 end
! B3LYP D3BJ def2-SVP
! QMMM

%qmmm
  ORCAFFFilename "p.ORCAFF.prms"
  Embedding Electrostatic
  QMAtoms {{{peptide.model[0]}:{peptide.model[-1]}}} end
  ActiveAtoms {{{serine[0]}:{serine[-1]}}} end
  Charge_Total -1
  Mult_Total 3
end

* xyz 0 1
""" in Path("d/a.txt").read_text()
    stand_in = ["#!/bin/sh", 'echo "$1 $2" > "${3%.prmtop}.ORCAFF.prms"']
    Path(write_lines("orca_mm", stand_in)).chmod(0o755)
    assert "was not made" not in mlmm(*words, env={"PATH": os.getcwd()}).stderr
    assert Path("d/p.ORCAFF.prms").read_text() == "-convff -AMBER\n"


@pytest.mark.parametrize(
    "words",
    [["--method", "hf\n--Link1--"], ["--mem", "1GB\n"], ["--mode", "orca", "--orcaff", 'a" end']],
)
def test_texts_cannot_add_commands(peptide, words):
    assert "cannot stand" in refusal("oniom-export", *peptide.args, "-o", "a.gjf", *words, code=2)


def test_a_deck_written_by_hand():
    Path("a.com").write_text(BY_HAND)
    summary = utility("oniom-import", "-i", "a.com")
    assert (summary["charge"], summary["spin"]) == (-1, 2)
    assert list(b_factors("a_layered.pdb")) == [0, 20, 10]
    assert xyz_positions("a.xyz")[2] == pytest.approx([0, 1.0584, 1.8521], abs=1e-4)
    Path("a.com").write_text(BY_HAND.replace("0 2 3.5D0", "1 R1 2 A1"))
    assert "line 10" in refusal("oniom-import", "-i", "a.com")
    write_lines("a.inp", ["%qmmm QMAtoms {0:2} end end", "* xyz 0 1", "H 0 0 0", "H 0 0 1", "*"])
    assert "0:2" in refusal("oniom-import", "-i", "a.inp")


def test_an_orca_input_file_may_name_its_geometry(peptide, water):
    for kind, path, x in (
        ("xyzfile", water, xyz_positions(water)),
        ("pdbfile", peptide.plain, pdb_positions(peptide.plain)),
    ):
        write_lines("a.inp", ["%qmmm QMAtoms {0:2} end end", f'* {kind} 0 1 "{path}"'])
        mlmm("oniom-import", "-i", "a.inp")
        assert xyz_positions("a.xyz") == pytest.approx(x)
    write_lines("a.inp", ["* xyzfile 0 1 absent.xyz"])
    assert "absent.xyz" in refusal("oniom-import", "-i", "a.inp")


def test_frozen_and_ghost_atoms_of_a_cluster():
    rows = ["O -1 0 0 0", "H -1 1.1 0 0", "H 0 -0.3 1 0"]
    write_lines("a.gjf", ["# opt", "", "water", "", "0 1", *rows, ""])
    assert "--freeze-atoms 1,2" in utility("oniom-import", "-i", "a.gjf")["warnings"][-1]
    summary_of("opt", "-i", "a.gjf", "-q", 0)
    x = xyz_positions("out/final_geometry.xyz")
    assert x[:2] == pytest.approx(np.array([[0, 0, 0], [1.1, 0, 0]])) and x[2, 1] < 0.99
    write_lines("a.gjf", ["# opt", "", "water", "", "0 1", *rows, "He-Bq 0 0 3", ""])
    assert "He-Bq" in refusal("oniom-import", "-i", "a.gjf")


@needs_shared
@pytest.mark.parametrize(
    ("name", "layers", "charge"),
    [
        ("qmmm_test2.com", [4, 14, 0], 0),
        ("qmmm_test3.com", [7, 7, 0], 0),
        ("dna_qmmm1.inp", [117, 17, 383], 2),
    ],
)
def test_decks_that_people_wrote(name, layers, charge):
    summary = utility("oniom-import", "-i", DATA / "oniom" / name)
    assert (list(summary["layers"].values()), summary["charge"]) == (layers, charge)


@needs_shared
@pytest.mark.once
def test_the_enzymes_deck():
    mutase = DATA / "chorismate_mutase"
    words = ["-i", mutase / "site_layered.pdb", "--parm", mutase / "wt.sp20.top", "-q", -1]
    mlmm("oniom-export", *words, "-o", "a.gjf")
    assert Deck("a.gjf").energy() == pytest.approx(mm_energy(*words), abs=1e-3)
