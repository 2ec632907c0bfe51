"""mlmm check, and the part of it that every calculation runs."""

import pytest
from amber import hetero, moved, sequence, stripped, utility
from support import atom_lines, mlmm, pdb_positions, summary_of, write_lines


def test_a_sound_model(peptide, serve):
    reply = serve().call(
        "check_model", input_pdb=str(peptide.pdb), parm7=str(peptide.parm), charge=0
    )
    summary = reply["summary"]
    assert (summary["status"], summary["faults"], summary["clashes"]) == ("ok", [], [])
    assert summary["atom_order_matches"] and summary["layers"]["ml"] == 5
    assert (summary["n_electrons"], summary["parity_fits"]) == (18, True)  # methanol
    # CB, HB2, HB3, OG and HG of Amber's serine
    assert summary["topology_charge"] == pytest.approx(
        0.2117 + 2 * 0.0352 - 0.6546 + 0.4275, abs=1e-3
    )
    assert summary["ml_atoms"][0] == f"{peptide.model[0] + 1} SER,2,CB"
    (cut,) = summary["cut_bonds"]
    assert (cut["ml_atom"], cut["mm_atom"], cut["faults"]) == (
        peptide.model[0] + 1,
        peptide.host + 1,
        [],
    )
    cost = summary["cost"]
    assert cost["hessian_gradients"] == 36 and cost["barrier_seconds"] > cost["gradient_seconds"]


def test_each_kind_of_poor_cut():
    system = sequence("ACE PHE ALA NME")
    names = [line[12:20].split() for line in atom_lines(system.pdb)]

    def faults(residue, atoms):
        indices = ",".join(str(names.index([atom, residue]) + 1) for atom in atoms.split())
        words = ["-i", system.pdb, "--parm", system.parm, "--model-indices", indices, "-q", 0]
        summary = utility("check", *words, "--no-measure")
        assert mlmm("sp", *words, "--dry-run").stderr.count("the QM region cuts") == any(
            cut["faults"] for cut in summary["cut_bonds"]
        )
        return [cut["faults"] for cut in summary["cut_bonds"]]

    assert faults("PHE", "CG CD1 HD1 CE1 HE1 CZ HZ CE2 HE2 CD2 HD2") == [[]]
    assert faults("PHE", "CZ HZ CE1 HE1") == [["multiple or conjugated", "in a ring"]] * 2
    assert faults("ALA", "N H") == [["polar", "multiple or conjugated"], ["polar"]]
    # CB to CG leads into a ring, and is in none, from either side.
    assert faults("PHE", "CB HB2 HB3") == [[], []]


def test_every_fault_is_reported_at_once(peptide):
    lines, x = atom_lines(peptide.pdb), pdb_positions(peptide.pdb)
    shift = x[peptide.model[0]] + [0, 0, 1.6] - x[-3]
    lines[-3:] = [moved(line, lambda p: p + shift) for line in lines[-3:]]
    lines[0] = moved(lines[0], lambda p: [p[0], p[1], p[2] + 30])
    words = [*peptide.args, "-i", write_lines("bad.pdb", lines), "-q", 1]
    summary = utility("check", *words, code=1)
    assert summary["status"] == "error" and not summary["parity_fits"]
    assert ["apart" in summary["faults"][0], "17 electrons" in summary["faults"][1]] == [True, True]
    assert {"atoms": [peptide.model[0] + 1, len(lines) - 2], "distance_angstrom": 1.6} in summary[
        "clashes"
    ]
    assert any("topology's charges" in warning for warning in summary["warnings"])


def test_missing_hydrogens(peptide):
    summary = utility(
        "check", *peptide.args, "-i", write_lines("a.pdb", stripped(peptide.pdb)), code=1
    )
    assert not summary["atom_order_matches"] and "hydrogens are missing" in summary["faults"][0]
    assert "SER 2" in summary["warnings"][0]
    write_lines("a.pdb", hetero("ETH", 1, [("C1", 0, 0, 0), ("C2", 1.53, 0, 0)]))
    assert "missing from ETH L:1" in summary_of("sp", "-i", "a.pdb", "-q", 0)["warnings"][0]


def test_without_a_charge_the_topologys_is_tried(peptide):
    summary = utility("check", *peptide.args[:4], "--no-measure")
    assert (summary["status"], summary["charge"]) == ("doubtful", 0)
