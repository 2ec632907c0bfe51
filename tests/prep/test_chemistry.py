"""What mm-parm makes of metals, covalent links, ligands, gaps and other programs' names."""

import re
from pathlib import Path

import numpy as np
import parmed
import pytest
from amber import hetero, moved, sequence, stripped, terms_of, utility
from rdkit import Chem
from rdkit.Chem import AllChem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula
from scipy.spatial.transform import Rotation
from support import DATA, atom_lines, mlmm, needs_shared, pdb_positions, refusal, write_lines

FAULTS = DATA.parent / "faults"


def build(lines, *words):
    files = ["-i", write_lines("in.pdb", lines), "-o", "own"]
    return utility("mm-parm", *files, "--no-relax-ligands", *words)


def judged(lines, *words):
    """Each ligand's formula, what that came from, and its charge."""
    said = mlmm(
        "mm-parm", "-i", write_lines("in.pdb", lines), "--add-h", "--dry-run", *words
    ).stdout
    rows = re.findall(r"^Ligand \S+: (\S+) by (\S+), charge (\S+)", said, re.M)
    return [(formula, source, int(charge)) for formula, source, charge in rows]


def built():
    return parmed.load_file("own.parm7", "own.rst7")


def position(lines, name, number):
    line = next(s for s in lines if s[12:16].strip() == name and int(s[22:26]) == number)
    return np.array([float(line[i : i + 8]) for i in (30, 38, 46)])


def embedded(smiles):
    molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
    AllChem.EmbedMolecule(molecule, randomSeed=1)
    AllChem.UFFOptimizeMolecule(molecule)
    return molecule


def ligand(smiles, name="LIG", number=1, shift=0):
    molecule = Chem.RemoveHs(embedded(smiles))
    places = molecule.GetConformer().GetPositions() + shift
    names = [f"{atom.GetSymbol().upper()}{atom.GetIdx() + 1}" for atom in molecule.GetAtoms()]
    return hetero(name, number, [(n, *place) for n, place in zip(names, places, strict=True)])


def counts(formula):
    return sorted(re.findall(r"[A-Z][a-z]?\d*", formula))


def assert_sound(topology, charge):
    """No bond is far from its length, no atoms clash, and the charge is whole."""
    x = topology.coordinates
    assert sum(atom.charge for atom in topology.atoms) == pytest.approx(charge, abs=2e-3)
    assert max(abs(bond.measure() - bond.type.req) for bond in topology.bonds) < 0.2
    for i, j in zip(
        *np.nonzero(np.triu(np.linalg.norm(x - x[:, None], axis=2) < 1.3, 1)), strict=True
    ):
        assert topology.atoms[j] in topology.atoms[i].bond_partners


def test_a_metals_ligands_get_the_states_that_bind_it():
    lines = stripped(sequence("NCYS ALA HID ALA ALA CTYR").pdb)
    lines = [s.replace("HID", "HIS") for s in lines]
    bonds = [("FE2", 1, "SG", ["CB"]), ("ZN", 3, "NE2", ["CD2", "CE1"]), ("MN3", 6, "OH", ["CZ"])]
    for ion, number, donor, neighbours in bonds:
        own = position(lines, donor, number)
        outward = sum(own - position(lines, name, number) for name in neighbours)
        place = own + 2.1 * outward / np.linalg.norm(outward)
        lines += hetero(ion, 20 + number, [(ion[:2], *place)])
    summary = build(lines, "--add-h", "-l", "FE2:3")
    states = [(s["state"], s["reason"]) for s in summary["protonation"]]
    assert states == [("CYM", "metal"), ("HID", "metal"), ("TYM", "metal")]
    sites = [(m["residue"], m["oxidation_state"], m["site_charge"]) for m in summary["metals"]]
    assert sites == [("FE L:21", 3, 3), ("ZN L:23", 2, 2), ("MN3 L:26", 3, 1)]  # with termini
    topology = built()
    assert_sound(topology, 3 + 2 + 3 - 2)
    assert [round(atom.mass) for atom in topology.atoms[-3:]] == [56, 65, 55]
    assert (
        utility("extract", "-i", "own.pdb", "-c", "MN3", "-r", 2.2)["total_charge"] == 2
    )  # without
    model = ["-i", "own.pdb", "--parm", "own.parm7", "--model"]
    for selection, is_cut in [("ZN", True), ("HID 3 sidechain", True), ("auto ZN", False)]:
        said = mlmm("check", *model, selection).stderr
        assert bool(re.search(r"cuts \[atom \d+ \(ZN .* to atom \d+ \(NE2 ", said)) == is_cut, said


def test_riding_hydrogens_on_every_histidine_do_not_make_them_all_positive():
    for residues, n_positive in (("HIP ALA HIP ALA HIP", 0), ("HIP ALA HIP ALA HIE", 2)):
        lines = atom_lines(sequence(f"ACE {residues} NME").pdb)
        summary = build([s.replace("HIP", "HIS").replace("HIE", "HIS") for s in lines], "--add-h")
        assert summary["total_charge"] == pytest.approx(n_positive, abs=1e-3)
        assert any("have both" in warning for warning in summary["warnings"]) == (n_positive == 0)


def test_a_cofactor_keeps_its_shape_and_its_oxidation_state_can_be_set():
    rhombus = [("FE1", 1.35, 0, 0), ("FE2", -1.35, 0, 0), ("S1", 0, 1.75, 0), ("S2", 0, -1.75, 0)]
    for words, charge in (([], 2), (["-l", "LIG:1"], 1)):
        summary = build(hetero("LIG", 1, rhombus), "--add-h", *words)
        assert [metal["oxidation_state"] for metal in summary["metals"]] == [2 + charge / 2] * 2
        topology = built()
        assert_sound(topology, charge)
        assert len(topology.bonds) == 4 and len(topology.angles) == 4
        assert all(a.measure() == pytest.approx(a.type.theteq, abs=0.1) for a in topology.angles)


@pytest.mark.once
def test_an_acyl_enzyme_is_bonded_and_comes_back_unchanged():
    lines = stripped(sequence("ACE ALA SER ALA NME").pdb)
    cb, og, ca = (position(lines, name, 3) for name in ("CB", "OG", "CA"))
    along = (cb - ca) / np.linalg.norm(cb - ca)
    bond = (og - cb) / np.linalg.norm(og - cb)
    carbon = og + 1.35 * along
    oxo = carbon + 1.21 * (along - bond) / np.linalg.norm(along - bond)
    lines += hetero("LIG", 9, [("C1", *carbon), ("O1", *oxo), ("C2", *(carbon + 1.5 * bond))])
    summary = build(lines, "--add-h", "--ligand", "LIG=CC(=O)O")
    assert summary["ligands"][-1]["links"] == ["C1 of LIG L:9 to OG of SER 3"]
    assert [entry["formula"] for entry in summary["ligands"]] == ["C3H4NO2", "C2H3O"]
    topology = built()
    assert_sound(topology, 0)
    types = {atom.name: atom.type for atom in topology.residues[2].atoms}
    assert [types[name] for name in ("N", "CA", "C", "OG")] == ["N", "XC", "C", "os"]
    assert len(topology.cmaps) == 3
    again = build(Path("own.pdb").read_text().splitlines())
    assert again["input_matches"] and len(built().bonds) == len(topology.bonds)


MOLECULES = [
    "COP(=O)([O-])OP(=O)([O-])[O-]",
    "[NH3+]CCCC(=O)[O-]",
    "NC(=[NH2+])c1ccccc1",
    "C[S+](C)CCO",
    "[O-][N+](=O)c1ccc(O)cc1",
    "CS(=O)(=O)Nc1ccncc1",
    "Cc1nn[n-]n1",
    "CC(=O)NCC[NH+](C)C",
]


def test_protons_follow_the_ph_or_a_definition():
    """Each is defined with the protons that it has at pH 7. Its SDF file means them, and its
    component file does not, so that they have to be found again."""
    lines, stated, neutral = [], [], []
    for i, smiles in enumerate(MOLECULES):
        name = f"Q{i}"
        lines += ligand(smiles, name, i, 15 * i)
        Chem.MolToMolFile(embedded(smiles), f"{name}.sdf")
        stated += ["--ligand", f"{name}={name}.sdf" if i % 2 else f"{name.lower()}={smiles}"]
        neutral += as_component(smiles, name)
    molecules = [Chem.MolFromSmiles(smiles) for smiles in MOLECULES]
    expected = [
        (counts(CalcMolFormula(m).split("+")[0].split("-")[0]), Chem.GetFormalCharge(m))
        for m in molecules
    ]

    def found(*words):
        return [(counts(formula), charge) for formula, _, charge in judged(lines, *words)]

    assert found(*stated, "--ph", 1) == expected
    assert found(*neutral) == expected
    assert [charge for _, charge in found(*neutral, "--ph", 3)] == [-2, 1, 1, 1, 0, 1, 0, 1]


def test_the_dictionary_is_believed_only_if_the_atoms_agree():
    lines = ligand("CC(=O)O", "ACT", 1) + ligand("CCCO", "GOL", 2, 9)
    assert judged(lines) == [("C2H3O2", "dictionary", -1), ("C3H8O", "geometry", 0)]


def test_wrong_definitions_and_states_are_refused(peptide):
    write_lines("in.pdb", atom_lines(peptide.plain) + ligand("CCO", shift=40))
    words = ["mm-parm", "-i", "in.pdb", "--add-h", "--dry-run"]
    assert "not found among" in refusal(*words, "--ligand", "LIG=COC")
    assert "cannot read" in refusal(*words, "--ligand", "LIG=C(\nquit")
    assert "no residue named XYZ" in refusal(*words, "--ligand", "XYZ=CCO", code=2)
    assert "ASP ASH" in refusal(*words, "--states", "ASP=HIP", code=2)


def test_names_stay_out_of_tleaps_commands():
    names = ['C"}', "O;#", "N$x"]
    lines = [
        s[:12] + f"{name:>4} q;t" + s[20:] for s, name in zip(ligand("CON"), names, strict=True)
    ]
    summary = build(lines, "--add-h", "--keep-temp", "--ligand", "q;t=CON")
    script = next(Path().glob("parm7build_*/leap.in")).read_text()
    assert summary["n_atoms"] == 8 and not any(word in script for word in [*names, "q;t", "CON"])


def test_states_of_the_users_choice():
    lines = atom_lines(sequence("ACE HIP GLY ASP LYS NME").pdb) + hetero("HOH", 9, [("O", 0, 9, 9)])
    summary = build(lines, "--states", "2=hid, 4=ASH,LYS=LYN,L:9=OH")
    assert " ".join(residue.name for residue in built().residues) == "ACE HID GLY ASH LYN NME OH"
    assert {state["reason"] for state in summary["protonation"]} == {"--states"}
    assert summary["total_charge"] == -1 and summary["n_atoms"] == len(lines)


def test_a_histidine_gives_its_hydrogen_to_an_acceptor():
    lines = [s.replace("HID", "HIS") for s in stripped(sequence("ACE HID NME").pdb)]
    for atom, neighbours, state in (("ND1", "CG CE1", "HID"), ("NE2", "CD2 CE1", "HIE")):
        own = position(lines, atom, 2)
        outward = sum(own - position(lines, name, 2) for name in neighbours.split())
        water = own + 2.8 * outward / np.linalg.norm(outward)
        build(lines + hetero("HOH", 9, [("O", *water)]))
        topology = built()
        assert topology.residues[1].name == state
        assert min(np.linalg.norm(topology.coordinates[-2:] - own, axis=1)) > 2.8  # it accepts
        charged = [s.replace("HIS", "HIP") for s in lines] + hetero("HOH", 9, [("O", *water)])
        (chosen,) = build(
            charged + hetero("MG", 10, [("MG", *(2 * water - own))]), "--states", "2=his"
        )["protonation"]
        assert (chosen["state"], chosen["hydrogen_bonds"]) == (
            state,
            [f"{atom} to L:HOH,9,O, 2.80 Å"],
        )


def test_a_side_chain_is_kept_as_a_free_molecule():
    lines = atom_lines(sequence("ACE ASP ALA HIP NME").pdb)
    summary = build(lines, "--keep", "ASP sidechain, HIP sidechain")
    molecules = [(m["name"], m["formula"], m["charge"]) for m in summary["ligands"]]
    assert molecules == [("FR1", "C2H3O2", -1), ("FR2", "C4H7N2", 1)]
    assert summary["warnings"][0].endswith("ASP 2 is now FR1, HIP 4 is now FR2")
    assert_sound(built(), 0)
    assert position(atom_lines("own.pdb"), "OD2", 2) == pytest.approx(position(lines, "OD2", 2))
    assert "C-C" in refusal("mm-parm", "-i", "in.pdb", "--keep", "ALA", code=2)


def triad(acid_at, nucleophile, distance):
    """A histidine between two peptides, moved so that an aspartate and a nucleophile face it."""
    lines = [s.replace("HID", "HIS") for s in stripped(sequence("ACE HID NME").pdb)]
    ring = np.mean([position(lines, n, 2) for n in ("CG", "ND1", "CD2", "CE1", "NE2")], axis=0)
    tips = {"ASP": "OD1", "SER": "OG", "CYS": "SG", "CYM": "SG"}
    other = "NE2" if acid_at == "ND1" else "ND1"
    for chain, atom, name, gap in (("B", acid_at, "ASP", 2.7), ("C", other, nucleophile, distance)):
        own = position(lines, atom, 2)
        outward = (own - ring) / np.linalg.norm(own - ring)
        part = stripped(sequence(f"ACE {name} NME").pdb)
        x = pdb_positions(write_lines("part.pdb", part)) - position(part, tips[name], 2)
        turn, _ = Rotation.align_vectors([outward], [x.mean(axis=0)])
        places = turn.apply(x) + own + gap * outward
        lines += [
            f"{s[:21]}{chain}{int(s[22:26]) + 10 * ord(chain):4}{s[26:30]}"
            f"{p[0]:8.3f}{p[1]:8.3f}{p[2]:8.3f}{s[54:]}"
            for s, p in zip(part, places, strict=True)
        ]
    return lines


@pytest.mark.parametrize(
    ("acid_at", "nucleophile", "distance", "ph", "state"),
    [
        ("ND1", "SER", 2.8, 7, "HID"),
        ("NE2", "SER", 2.8, 7, "HIE"),
        ("ND1", "CYS", 3.4, 7, "HID"),
        ("ND1", "CYM", 3.4, 7, None),
        ("ND1", "SER", 4.2, 7, None),
        ("ND1", "SER", 2.8, 5, None),
    ],
)
def test_a_triads_histidine_can_take_the_nucleophiles_proton(
    acid_at, nucleophile, distance, ph, state
):
    given = write_lines("in.pdb", triad(acid_at, nucleophile, distance))
    said = mlmm("mm-parm", "-i", given, "--add-h", "--ph", ph, "--dry-run").stdout
    assert re.findall(r"State of (\w+) 2: by triad", said) == [state] * bool(state)


def test_a_pocket_has_the_charge_of_its_topology_or_of_its_components():
    """Only the topology knows that this iron was reduced. Sulfate has no hydrogen to judge by."""
    rhombus = [("FE1", 1.35, 0, 0), ("FE2", -1.35, 0, 0), ("S1", 0, 1.75, 0), ("S2", 0, -1.75, 0)]
    build(hetero("FES", 1, rhombus), "--add-h", "-l", "FES:1")
    words = ["extract", "-i", "own.pdb", "-c", "FES", "-r", 0]
    assert utility(*words, "--parm", "own.parm7")["total_charge"] == 1
    said = mlmm("all", *words[1:], "--parm", "own.parm7", "--tsopt", "--dry-run", "-m", 2).stdout
    assert "Charge: 1 " in said
    write_lines("own.pdb", hetero("FES", 1, rhombus) + ligand("OS(=O)(=O)O", "SO4", 2, 9))
    pocket = utility(*words, "--selected-resn", "SO4", "-o", "both.pdb")
    assert (pocket["unknown_residue_charges"], pocket["warnings"]) == ({"FES": 2, "SO4": -2}, [])


@pytest.mark.parametrize("missing", [{4}, {3, 4, 5}])
def test_a_gap_has_no_charged_ends(missing):
    lines = stripped(sequence("NALA ALA GLY SER ALA PRO MET CALA").pdb)
    before = [s for s in lines if int(s[22:26]) < min(missing)]
    after = [s for s in lines if int(s[22:26]) > max(missing) and s[12:16] not in (" SD ", " CE ")]
    build([*before, "TER", *after])
    topology = built()
    assert_sound(topology, 0)
    assert sum(atom.type == "N3" for atom in topology.atoms) == 1
    assert ("NME" in [residue.name for residue in topology.residues]) == (len(missing) > 1)
    assert topology.coordinates == pytest.approx(pdb_positions("own.pdb"), abs=1e-3)
    kept = {s[12:16].strip() + s[22:54] for s in atom_lines("own.pdb")}
    assert all(s[12:16].strip() + s[22:54] in kept for s in before + after)


def test_charmms_names_and_order_give_the_same_topology():
    given = sequence("ACE ILE HIP SER NME")
    lines = atom_lines(given.pdb)
    patches = {
        (1, "CH3"): "CAY",
        (1, "C"): "CY",
        (1, "O"): "OY",
        (5, "N"): "NT",
        (5, "C"): "CAT",
        (2, "CD1"): "CD",
    }
    residues = {1: "ILE     2", 2: "ILE     2", 3: "HSP     3", 4: "SER     4", 5: "SER     4"}
    heavy, light = [], []
    for i, s in enumerate(lines):
        name, number = s[12:16].strip(), int(s[22:26])
        name = f"H{i}" if name[0] == "H" else patches.get((number, name), name)
        (light if name[0] == "H" else heavy).append(
            f"{s[:12]} {name:<3} {residues[number]}{s[26:]}"
        )
    ion = moved(hetero("SOD", 9, [("SOD", 0, 0, 0)])[0][:66], lambda p: [0, 20, 0])
    assert build([*heavy, *light, ion])["total_charge"] == 2
    assert terms_of("own.parm7")[1:] == terms_of(given.parm)[1:]
    assert sorted(s[30:54] for s in atom_lines("own.pdb")[:-1]) == sorted(s[30:54] for s in lines)


@needs_shared
@pytest.mark.once
def test_rubredoxin_and_guanidinobenzoyl_trypsin():
    words = ["--add-h", "-o", "own"]
    summary = utility("mm-parm", "-i", FAULTS / "metals/rubredoxin.pdb", *words)
    assert summary["metals"][0]["site_charge"] == -1
    summary = utility("mm-parm", "-i", DATA / "pdb/1GBT.cif", *words, "--drop", "SO4")
    assert {"HID A:57": "triad"}.items() <= {
        state["residue"]: state["reason"] for state in summary["protonation"]
    }.items()
    acyl = summary["ligands"][-1]
    assert (acyl["formula"], acyl["charge"], len(acyl["links"])) == ("C8H9N3O", 1, 1)
    pocket = utility("extract", "-i", "own.pdb", "-c", "GBS", "-r", 0, "-o", "qm.pdb")
    assert pocket["residues"] == ["SER A:195", "GBS A:704"] and pocket["total_charge"] == 1
    model = ["-i", "own.pdb", "--parm", "own.parm7", "--model-pdb", "qm.pdb", "-q", 1]
    said = mlmm("sp", *model, "--dry-run").stderr
    assert "clash" not in said and "link" not in said


def test_an_absent_oxygen_is_not_built_onto_a_metal():
    sulfinate = [
        ("C1", 0, 0, -1.78),
        ("S1", 0, 0, 0),
        ("O1", 1.38, 0, 0.46),
        ("O2", -0.69, 1.2, 0.46),
    ]
    iron = hetero("FE", 2, [("FE", -1.1, -1.9, 1.2)])
    words = ["--add-h", "--ligand", "MSX=CS(=O)(=O)[O-]"]
    summary = build(hetero("MSX", 1, sulfinate) + iron, *words)
    assert [(counts(s["formula"]), s["charge"]) for s in summary["ligands"]] == [
        (counts("CH3O2S"), -1)
    ]
    oxygens = [atom.charge for atom in built().atoms if atom.element == 8]
    assert oxygens == pytest.approx([-0.7] * 2, abs=0.2)
    assert build(hetero("MSX", 1, sulfinate), *words)["ligands"][0]["formula"].count("O3")


def as_component(smiles, name):
    """Options that define it in its neutral form, so that the pH chooses its protons."""
    molecule = embedded(smiles)
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    rows = [f"data_{name}", "loop_"]
    rows += [f"_chem_comp_atom.{key}" for key in ("atom_id", "type_symbol", "charge")]
    rows += [f"A{a.GetIdx()} {a.GetSymbol()} {a.GetFormalCharge()}" for a in molecule.GetAtoms()]
    rows += ["loop_"]
    rows += [f"_chem_comp_bond.{key}" for key in ("atom_id_1", "atom_id_2", "value_order")]
    rows += [
        f"A{b.GetBeginAtomIdx()} A{b.GetEndAtomIdx()} {b.GetBondType()}"
        for b in molecule.GetBonds()
    ]
    Path(f"{name}.cif").write_text("\r\n".join(rows))
    return ["--ligand", f"{name}={name}.cif"]


CHARGES_AT_PH_5_5_AND_8 = {
    "COP(=S)(O)O": (-1, -2),  # a thiophosphate
    "Nc1ccncc1": (1, 1),
    "Nc1ccccn1": (1, 0),
    "Nc1ccnc(N)n1": (1, 0),
    "Cc1cnc[nH]1": (1, 0),
    "Cn1cnc2c(N)ncnc12": (0, 0),  # an adenine
    "Cn1ccc(N)nc1=O": (0, 0),  # a cytosine
    "Cc1cc[nH]n1": (0, 0),
    "OC1=CC(=O)OC1": (-1, -1),  # tetronic acid
    "CC(=O)c1ccccc1O": (0, 0),
    "[O-][N+](=O)c1ccc(O)cc1": (0, -1),
    "[O-][N+](=O)c1ccc(O)c([N+](=O)[O-])c1": (-1, -1),
}


def test_aromatic_bases_and_conjugated_acids():
    lines, words = [], []
    for i, smiles in enumerate(CHARGES_AT_PH_5_5_AND_8):
        lines += ligand(smiles, f"Q{i}", i, 15 * i)
        words += as_component(smiles, f"Q{i}")
    found = ([row[2] for row in judged(lines, *words, "--ph", ph)] for ph in (5.5, 8))
    assert (
        dict(zip(CHARGES_AT_PH_5_5_AND_8, zip(*found, strict=True), strict=True))
        == CHARGES_AT_PH_5_5_AND_8
    )


def test_riding_hydrogens_do_not_make_a_phenolate():
    molecule = embedded("CC(=O)Nc1ccc(O)cc1")
    atoms = [
        (
            f"{atom.GetSymbol()}{atom.GetIdx()}",
            *molecule.GetConformer().GetPositions()[atom.GetIdx()],
        )
        for atom in molecule.GetAtoms()
        if (atom.GetSymbol(), atom.GetNeighbors()[0].GetSymbol()) != ("H", "O")
    ]
    assert judged(hetero("TYL", 1, atoms)) == [("C8H9NO2", "dictionary", 0)]


def test_a_lone_oxygen_is_an_oxide_on_a_metal_and_elsewhere_a_water():
    oxygen = hetero("O", 1, [("O", 0, 0, 0)])
    irons = hetero("FE", 2, [("FE", 1.8, 0, 0)]) + hetero("FE", 3, [("FE", -1.8, 0, 0)])
    assert [charge for *_, charge in judged(oxygen + irons) + judged(oxygen)] == [-2, 0]


def test_one_bad_distance_does_not_discard_the_dictionary():
    atoms = [("S", 0, 0, 0), ("O", 0, 0, 1.5), ("C1", 1.7, 0, -0.55), ("C2", -0.4, 2.2, -0.7)]
    said = mlmm(
        "mm-parm",
        "-i",
        write_lines("in.pdb", hetero("DMS", 1, atoms)),
        "--add-h",
        "--dry-run",
        "-l",
        "DMX:0",
    )
    assert "Ligand DMS: C2H6OS by dictionary" in said.stdout
    assert "S and C2 of DMS L:1 are 2.34 Å apart, but bonded" in said.stderr
    assert "no effect on DMX" in said.stderr


def test_a_large_cluster_needs_its_charge():
    ring = [(r, np.cos(i * np.pi / 5), np.sin(i * np.pi / 5)) for i, r in enumerate([3, 4] * 5)]
    atoms = [(f"{'S' if r == 4 else 'FE'}{i}", r * c, r * s, 0) for i, (r, c, s) in enumerate(ring)]
    lines = hetero("FSX", 1, atoms)
    assert "cannot be guessed" in refusal(
        "mm-parm", "-i", write_lines("in.pdb", lines), "--add-h", code=2
    )
    assert judged(lines, "-l", "FSX:2")[0][2] == 2


def test_a_sulfonium_that_lacks_a_carbon_is_refused():
    given = write_lines("in.pdb", ligand("CSC"))
    assert "no proton would stay" in refusal(
        "mm-parm", "-i", given, "--add-h", "--ligand", "LIG=C[S+](C)C"
    )
