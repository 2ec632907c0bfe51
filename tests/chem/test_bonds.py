"""bond-summary, and the rule that every command shares."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import atom_lines, mlmm, refusal, write_lines, write_xyz

RADII = {"H": 0.40, "C": 0.76, "O": 0.66, "S": 1.05, "Fe": 1.32}


def comparisons(*words, code=0):
    return json.loads(mlmm("bond-summary", "--json", *words, code=code).stdout)


@pytest.fixture
def transfer():
    """A proton moves from one oxygen to another."""
    return [
        write_xyz(f"{name}.xyz", "OHO", [(0, 0, 0), (x, 0, 0), (2.513, 0, 0)])
        for name, x in (("r", 1.011), ("p", 1.502))
    ]


def test_the_text(transfer):
    assert mlmm("bond-summary", "-i", *transfer, "p.xyz").stdout.splitlines() == [
        "r.xyz --> p.xyz",
        "Bond formed (1):",
        "  - H2-O3 : 1.502 Å --> 1.011 Å",
        "Bond broken (1):",
        "  - O1-H2 : 1.011 Å --> 1.502 Å",
        "",
        "p.xyz --> p.xyz",
        "Bond formed: None",
        "Bond broken: None",
    ]
    assert "H1-O2 :" in mlmm("bond-summary", *transfer, "--zero-based").stdout


@pytest.mark.parametrize(
    ("seed", "factor", "margin", "delta"),
    [(0, 1.2, 0.05, 0.05), (1, 1.5, 0, 0), (2, 0.9, 0.2, 0.3), (3, 3, 0.05, 0.05)],
)
def test_against_every_pair(seed, factor, margin, delta):
    random = np.random.default_rng(seed)
    symbols = random.choice(list(RADII), 400)
    before = random.uniform(-9, 9, (400, 3))
    before[:40] += 9e5
    after = before + random.normal(0, 0.3, before.shape)
    radii = np.array([RADII[s] for s in symbols])
    reach = factor * (radii[:, None] + radii)
    was, now = (np.linalg.norm(x[:, None] - x, axis=2) / reach for x in (before, after))
    moved = np.triu(abs(now - was) >= delta, 1)
    found = comparisons(
        write_xyz("a.xyz", symbols, before),
        write_xyz("b.xyz", symbols, after),
        *("--bond-factor", factor, "--bond-margin", margin, "--bond-delta", delta),
    )["comparisons"][0]
    for kind, near, far in (("formed", now, was), ("broken", was, now)):
        pairs = np.argwhere(moved & (near <= 1 - margin) & (far > 1 - margin))
        assert found[kind] == [f"{symbols[a]}{a + 1}-{symbols[b]}{b + 1}" for a, b in pairs]
        assert found[f"bonds_{kind}"] == len(pairs) > 0


def test_a_quarter_of_a_million_atoms():
    lattice = 2.0 * np.indices((63, 63, 63)).reshape(3, -1).T
    write_xyz("a.xyz", "C" * len(lattice), lattice)
    rows = Path("a.xyz").read_text().splitlines()
    write_lines("b.xyz", [*rows[:2], "C 0 0 0.5", *rows[3:]])
    found = comparisons("a.xyz", "b.xyz")["comparisons"][0]
    assert (found["formed"], found["broken"]) == (["C1-C2"], [])


def test_a_pair_that_fails_spares_the_others(transfer, water):
    result = comparisons(*transfer, water, "gone.txt", code=1)
    assert result["status"] == "partial" and result["comparisons"][0]["bonds_formed"] == 1
    assert "atom 3 is O in p.xyz, but H in" in result["comparisons"][1]["error"]
    assert "gone.txt" in result["comparisons"][2]["error"]
    assert comparisons("r.xyz", water, code=1)["status"] == "failed"
    assert "two or more" in refusal("bond-summary", water, code=2)
    assert "limit of 3" in refusal("bond-summary", *transfer, "--bond-factor", 120, code=2)


def test_elements_come_from_names_where_a_pdb_has_none(peptide):
    lines = atom_lines(peptide.plain)
    proton = peptide.model[-1]
    lines[proton] = lines[proton][:30] + "  99.000" + lines[proton][38:]
    write_lines("bare.pdb", [line[:66] for line in lines])
    found = comparisons(peptide.plain, "bare.pdb")["comparisons"][0]
    assert (found["formed"], found["broken"]) == ([], [f"O{proton}-H{proton + 1}"])


def test_the_tool(serve, transfer):
    reply = serve().call("detect_bond_changes", reactant_pdb="r.xyz", product_pdb="p.xyz")
    assert reply["status"] == "ok" and "1.502 Å --> 1.011 Å" in reply["stdout_tail"]
    assert reply["summary"]["comparisons"][0]["formed"] == ["H2-O3"]
