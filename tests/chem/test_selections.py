"""The selection language of --model."""

from amber import hetero, leap, sequence
from support import atom_lines, b_factors, mlmm, pdb_positions, refusal, summary_of, write_lines


def chosen(path, model):
    mlmm("define-layer", "-i", path, "--model", model, "-o", "layered.pdb")
    lines = zip(atom_lines("layered.pdb"), b_factors("layered.pdb"), strict=True)
    return {f"{line[12:16].strip()}{int(line[22:26])}" for line, layer in lines if layer == 0}


SERINE = {"CB2", "HB22", "HB32", "OG2", "HG2"}
CARBOXYLATE = {"CG4", "HG24", "HG34", "CD4", "OE14", "OE24"}


def test_names_choose_residues_side_chains_and_parts():
    pdb = sequence("ACE SER ALA GLU ALA NME").pdb
    assert chosen(pdb, "SER 2 sidechain") == chosen(pdb, " ser  SIDECHAIN ;") == SERINE
    assert chosen(pdb, "GLU beyond CB CG") == CARBOXYLATE
    assert chosen(pdb, "2 atoms OG, GLH 4 atoms CD OE1") == {"OG2", "HG2", "CD4", "OE14"}
    assert chosen(pdb, "SER, not SER backbone") == SERINE
    assert chosen(pdb, "all ALA sidechain") == {
        f"{n}{i}" for n in ("CB", "HB1", "HB2", "HB3") for i in (3, 5)
    }
    assert chosen(pdb, "sidechains within 0.5 of SER atoms OG") == SERINE
    for text, cause in [
        ("ALA", "all"),
        ("TRP", "matches no residue"),
        ("SER atoms OX", "no atom 'OX'"),
        ("within x of GLU", "not a distance"),
    ]:
        assert cause in refusal("define-layer", "-i", pdb, "--model", text, code=2)


def test_a_selection_survives_a_mutation_and_gives_the_charge():
    for residues in ("ACE SER ALA GLU ALA NME", "ACE SER TRP GLU LYS NME"):
        built = sequence(residues)
        summary = summary_of(
            "sp",
            "-i",
            built.restart,
            "--parm",
            built.parm,
            "--model",
            "SER sidechain, GLU 4 beyond CB CG",
        )
        assert (summary["charge"], summary["n_link_atoms"]) == (-1, 2)


def test_auto_takes_the_reacting_groups_and_cuts_only_between_carbons():
    built = sequence("ACE SER ALA GLU ALA NME")
    scan = ["-s", "[('SER,2,HG','GLU,4,OE1',1.0)]", "--dry-run"]
    done = mlmm("scan", "-i", built.pdb, "--parm", built.parm, "--model", "auto", *scan)
    assert (
        "GLU 4 sidechain" in done.stdout and "SER 2" in done.stdout and "charge -1" in done.stdout
    )
    assert "polar" not in done.stderr


def test_auto_takes_the_first_shell_of_a_metal():
    built = leap("source leaprc.protein.ff19SB\ns = sequence {ACE CYM ALA NME}")
    lines = atom_lines(built.pdb)
    x = dict(zip([s[12:16].strip() + s[25] for s in lines], pdb_positions(built.pdb), strict=True))
    zinc = x["SG2"] + 1.27 * (x["SG2"] - x["CB2"])
    path = write_lines("zinc.pdb", lines + hetero("ZN", 9, [("ZN", *zinc)]))
    assert chosen(path, "auto ZN") == {"ZN9", "SG2", "CB2", "HB22", "HB32"}
