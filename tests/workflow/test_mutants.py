"""`residues`, `screen` and `all --converge-region`, on a substitution in a solvated peptide."""

import contextlib
import csv
import html
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import parmed
import pytest
import retort
from amber import chloride_substitution, chlorinated, leap, numbers, terms_of
from molecules import read_json
from oracles import openmm_reference
from summary_types import assert_fits
from support import (
    KCAL,
    atom_lines,
    b_factors,
    mlmm,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    xyz_positions,
)

PEPTIDE = "NSER ALA LYS MET PRO GLY VAL ALA ALA ALA ALA ALA CASP"
BACKBONE = ("N", "H", "H1", "H2", "H3", "CA", "HA", "HA2", "HA3", "C", "O", "OXT")


def wild_type(directory, force_field, *words):
    with contextlib.chdir(directory), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", os.environ.get("RETORT_TEST_THREADS") or "1")
        reaction = chloride_substitution(PEPTIDE, force_field, shell=4, movable=4.5)
        mlmm("all", "-i", "layered.pdb", *reaction, "--tsopt", *words, "-o", "wild")
    return directory / "wild"


@pytest.fixture(scope="module")
def wild(tmp_path_factory):
    words = ["--conformers", 2, "--conformer-time-ps", 1]
    return wild_type(tmp_path_factory.mktemp("wild"), "ff19SB", *words)


def table_rows(page):
    rows = re.findall(r"<tr>(.*?)</tr>", Path(page).read_text(), re.S)
    return [list(map(html.unescape, re.findall(r"<td[^>]*>(.*?)</td>", row, re.S))) for row in rows]


def test_the_report_has_each_conformer_and_their_mean(wild):
    ensemble = read_json(wild, "summary.json")["ensemble"]
    rows = [row[:2] for row in table_rows(wild / "report.html")]
    for each in ensemble["conformers"]:
        assert [str(each["number"]), f"{each['barrier_kcal']:.2f}"] in rows
    mean = f"{ensemble['mean_kcal']:.2f} ± {ensemble['standard_error_kcal']:.2f}"
    assert ["Mean and standard error", mean] in rows


def barrier_with(wild, parm, conformer, *words):
    """At the wild type's geometries: the barrier and the reaction energy."""
    model = ["--ref-pdb", wild / "model.pdb", "--parm", parm, "-q", -1, *words]
    states = [wild / conformer / f"{name}.xyz" for name in ("reactant", "ts", "product")]
    energies = [summary_of("sp", "-i", path, *model, out="sp")["energy_au"] for path in states]
    return (np.array(energies[1:]) - energies[0]) * KCAL


@pytest.mark.parametrize("words", [[], ["--no-embedcharge"]], ids=["electrostatic", "mechanical"])
def test_a_residue_contributes_what_a_topology_without_its_charges_gives(wild, words):
    summary = summary_of("residues", "--from", wild, *words)
    parm = wild.parent / "s.parm7"
    conformers = ["conformers/01", "conformers/02"]
    whole = [barrier_with(wild, parm, conformer, *words) for conformer in conformers]
    water = next(r for r in summary["residues"] if r["name"] == "WAT") if not words else None
    for entry in filter(None, [next(r for r in summary["residues"] if r["name"] == "LYS"), water]):
        topology = parmed.load_file(str(parm))
        for atom in topology.residues[entry["number"] - 1]:
            atom.charge *= entry["name"] == "LYS" and atom.name in BACKBONE
        topology.save("zeroed.parm7", overwrite=True)
        changes = [barrier_with(wild, "zeroed.parm7", c, *words) for c in conformers]
        changes = np.subtract(changes, whole)
        found = [entry["delta_barrier_kcal"], entry["delta_reaction_kcal"]]
        assert entry["self_consistent"] and abs(changes).max() > 0.05
        assert found == pytest.approx(changes.mean(axis=0), abs=2e-3)
        assert entry["standard_deviation_kcal"] == pytest.approx(
            changes[:, 0].std(ddof=1), abs=2e-3
        )


def test_every_residue_is_ranked_and_the_field_is_that_of_the_charges(wild):
    summary = summary_of("residues", "--from", wild, "--recompute", 2)
    assert_fits(summary, retort.results.ResiduesSummary)
    rows = list(csv.DictReader(Path("out/residues.csv").read_text().splitlines()))
    topology = parmed.load_file(str(wild.parent / "s.parm7"))
    sizes = [abs(float(row["delta_barrier_kcal"])) for row in rows if row["delta_barrier_kcal"]]
    assert len(rows) == len(topology.residues) and sizes == sorted(sizes, reverse=True)
    inside = [entry for entry in summary["residues"] if entry["in_qm_region"]]
    assert {(entry["name"], entry["delta_barrier_kcal"]) for entry in inside} == {
        ("MET", None),
        ("Cl-", None),
    }
    (lysine,) = [row for row in rows if row["name"] == "LYS"]
    amine = next(atom.idx for atom in topology.atoms if atom.name == "NZ")
    effect = float(lysine["delta_barrier_kcal"])
    assert b_factors("out/residues.pdb")[amine] == pytest.approx(effect, abs=0.006)
    assert float(lysine["first_order_kcal"]) == pytest.approx(effect, rel=0.1)

    column = next(key for key in lysine if key.startswith("field_"))
    ends = [int(number) - 1 for number in column.split("_")[1:3]]
    fields = []
    for conformer in ("01", "02"):
        x = xyz_positions(wild / "conformers" / conformer / "ts.xyz")
        along = (x[ends[1]] - x[ends[0]]) / np.linalg.norm(x[ends[1]] - x[ends[0]])
        away = [(a.charge, x[ends].mean(axis=0) - x[a.idx]) for a in topology.residues[2]]
        fields.append(1439.96 * sum(q * d @ along / np.linalg.norm(d) ** 3 for q, d in away))
    assert float(lysine[column]) == pytest.approx(np.mean(fields), abs=0.01)
    total = sum(float(row[column]) for row in rows)
    assert summary["electric_field"][0]["field_mv_per_cm"][1] == pytest.approx(total, abs=0.1)


def test_a_screen_pairs_its_variants_keeps_the_charge_and_takes_more_later(wild):
    first = summary_of("screen", "--from", wild, "--mutations", "K3K")
    (same,) = first["variants"]
    assert same["status"] == "success" and same["effect"] == "within_error"
    assert abs(same["delta_barrier_kcal"]) < 0.3 and "within its error" in same["verdict"]
    own = [run["barrier_kcal"] for run in first["wild_type"]["conformers"]]
    assert own == pytest.approx(read_json(wild, "summary.json")["ensemble"]["barriers_kcal"], abs=1)

    for task in ("1/2", "2/2"):
        mlmm("screen", "--from", wild, "--mutations", "lys3ala", "-o", "out", "--share", task)
    second = summary_of("screen", "--from", wild, "--mutations", "lys3ala", "--merge")
    assert_fits(second, retort.results.ScreenSummary)
    variants = {variant["name"]: variant for variant in second["variants"]}
    assert variants["K3K"] == same and second["n_gradient_calls"] == 0
    mutant = variants["lys3ala"]
    pairs = np.subtract([run["barrier_kcal"] for run in mutant["conformers"]], own)
    variance = (2 + len(pairs) * pairs.var()) / len(pairs)
    assert mutant["delta_barrier_kcal"] == pytest.approx(pairs.mean(), abs=2e-3)
    assert mutant["error_kcal"] == pytest.approx(np.sqrt(variance / len(pairs)), abs=2e-3)

    run = mutant["conformers"][0]
    folder = Path("out", run["directory"])
    charges = [
        sum(atom.charge for atom in parmed.load_file(str(path)))
        for path in (wild.parent / "s.parm7", folder / "system.parm7")
    ]
    assert charges[1] == pytest.approx(charges[0], abs=1e-3)
    assert (mutant["charge_change"], run["n_ions_added"]) == (-1, 1) and run["n_waters_added"] > 0
    model = ["--ref-pdb", folder / "ts.pdb", "--parm", folder / "system.parm7", "-q", -1]
    ends = [
        summary_of("sp", "-i", folder / name, *model, out="sp")
        for name in ("reactant.xyz", "ts.xyz")
    ]
    barrier = (ends[1]["energy_au"] - ends[0]["energy_au"]) * KCAL
    assert barrier == pytest.approx(run["barrier_kcal"], abs=2e-3)


# Together they have every residue that can be built, both ends, and proline and glycine both ways.
SEQUENCES = [
    "NPRO ARG ASN MET ASP CYS GLN GLU GLY HIE ILE LEU CTRP",
    "NHIP LYS PRO MET PHE SER THR TRP TYR VAL HID HIP CGLY",
    "NGLY ASH GLH MET GLY PRO LYN CYM MET ALA ALA ALA CPRO",
]


def mutations_to(sequence):
    pairs = enumerate(zip(PEPTIDE.split(), sequence.split(), strict=True), 1)
    return "+".join(f"{old[-3:]}{n}{new[-3:]}" for n, (old, new) in pairs if n != 4)


def energy_without_impropers(path, x):
    topology = parmed.load_file(str(path))
    for torsion in [torsion for torsion in topology.dihedrals if torsion.improper]:
        torsion.delete()
        topology.dihedrals.remove(torsion)
    topology.save("proper.parm7", overwrite=True)
    return openmm_reference("proper.parm7", x)[0] * KCAL


def assert_built_as_by_tleap(folder, sequence, force_field):
    reference = leap(chlorinated(sequence, force_field) + "s = copy m", "reference")
    n_atoms = len(pdb_positions(reference.pdb))
    x = pdb_positions(folder / "built.pdb")
    peptide = parmed.load_file(str(folder / "system.parm7"))
    peptide.strip([atom.idx >= n_atoms for atom in peptide.atoms])
    peptide.save("own.parm7", overwrite=True)
    own, theirs = terms_of("own.parm7"), terms_of(reference.parm)
    assert own[:3] == theirs[:3] and sorted(own[4]) == sorted(theirs[4])
    # The order in which tleap lists an improper's atoms depends on the rest of the system.
    unordered = [sorted((sorted(term[0]), term[1:]) for term in t[3]) for t in (own, theirs)]
    assert unordered[0] == unordered[1]
    energies = [energy_without_impropers(p, x[:n_atoms]) for p in ("own.parm7", reference.parm)]
    assert energies[0] == pytest.approx(energies[1], abs=1e-3)
    for residue in parmed.load_file(str(reference.parm)).residues:
        atom = {a.name: x[a.idx] for a in residue}
        for centre, *three in [("CA", "N", "C", "CB"), ("CB", "CA", "OG1", "CG2")]:
            if set(three) <= set(atom):  # L, and for threonine 3R
                assert np.linalg.det([atom[name] - atom[centre] for name in three]) > 1


@pytest.mark.once
@pytest.mark.parametrize("force_field", ["ff19SB", "ff14SB"])
def test_a_mutant_has_the_topology_that_tleap_gives_it(wild, force_field, tmp_path):
    """Its searches are cut short, which also shows that a variant that fails stops no other."""
    source = wild if force_field == "ff19SB" else wild_type(tmp_path, force_field)
    shutil.copytree(source, "one")
    record = read_json("one/model.json")
    record["conformers"] = record["conformers"][:1]
    Path("one/model.json").write_text(json.dumps(record))
    Path("short.yaml").write_text("opt:\n  max_cycles: 1\n")
    names = [mutations_to(sequence) for sequence in SEQUENCES]
    words = ["--from", "one", "--config", "short.yaml", "--mutations", *names]
    summary = summary_of("screen", *words, code=4)
    assert (summary["status"], summary["force_field"]) == ("failed", force_field)
    for sequence, variant in zip(SEQUENCES, summary["variants"], strict=True):
        assert variant["delta_barrier_kcal"] is None and "No barrier" in variant["verdict"]
        folder = Path("out", variant["conformers"][0]["directory"])
        assert_built_as_by_tleap(folder, sequence, force_field)


@pytest.mark.parametrize(
    ("mutations", "cause"),
    [
        ("K3A,R2G", "'R2G': that residue is ALA 2, which R does not stand for"),
        ("K300A", "no amino acid of that chain and number"),
        ("B:K3A", "no amino acid of that chain and number"),
        ("K3Z", "Z is no amino acid"),
        ("K3A+K3R", "mutated twice"),
        ("M4A", "takes part in the reaction"),
        ("D13ASH", "end of a chain"),
        ("K3A;$(touch", "no mutation"),
        ("K3A+", "no mutation"),
        (" , ", "no variant"),
    ],
)
def test_a_wrong_mutation_is_refused_before_anything_runs(wild, mutations, cause):
    assert cause in refusal("screen", "--from", wild, "--mutations", mutations, code=2)
    assert not list(Path().glob("result_screen/checkpoint/variant*"))


def test_an_alanine_scan_takes_the_side_chains_of_the_site(wild):
    words = ["screen", "--from", wild, "--alanine-scan", "--dry-run", "--site-radius"]
    done = mlmm(*words, 50)
    assert "the wild type and 4 variants" in done.stdout and "leaves out 'M4A'" in done.stderr
    assert "no variant" in refusal(*words, 0.5, code=2)


@pytest.mark.once
def test_a_region_grows_until_the_barrier_settles_and_can_be_used_again():
    reaction = ["-i", "layered.pdb", *chloride_substitution("ACE MET NME"), "--converge-region"]
    short = summary_of("all", *reaction, "--max-region-atoms", 12, code=4)
    assert "--max-region-atoms" in short["hint"] and len(short["region_convergence"]) == 1
    summary = summary_of("all", *reaction, "--max-region-atoms", 45, code=(0, 4))
    rows = table_rows("out/report.html")
    for region in summary["region_convergence"]:
        name = f"+ {region['added']}" if "added" in region else "As given"
        assert [name, str(region["n_atoms"]), f"{region['barrier_kcal']:.2f}"] in [
            r[:3] for r in rows
        ]
    assert "in 1 larger QM region, and verified in 1" in summary["methods"]
    first, second = summary["region_convergence"]
    assert first["barrier_kcal"] == pytest.approx(
        short["rate_limiting_step"]["barrier_kcal"], abs=1e-3
    )
    assert first["n_atoms"] == 8 and 30 < second["n_atoms"] <= 45
    settled = abs(second["barrier_kcal"] - first["barrier_kcal"]) < 1
    assert (summary["status"] == "success") == settled == (summary["converged_region"] == first)

    model = ["--ref-pdb", "layered.pdb", *reaction[2:4], "--model", second["model"]]
    ends = [
        summary_of("sp", "-i", Path(second["directory"], name), *model, out="sp")
        for name in ("reactant.xyz", "ts.xyz")
    ]
    barrier = (ends[1]["energy_au"] - ends[0]["energy_au"]) * KCAL
    assert barrier == pytest.approx(second["barrier_kcal"], abs=2e-3)
    again = summary_of("residues", "--from", second["directory"], out="residues")
    assert again["model_hash"] == ends[0]["model_hash"]


@pytest.mark.once
def test_a_qm_side_chain_stays_qm_among_four_point_water_and_named_chains():
    reaction = chloride_substitution("ACE MET ALA SER NME", shell=5, water="opc")
    lines = [
        line[:21]
        + "b"
        + f"{int(line[22:26]) + 180:4}"
        + ("A" if "SER" in line else " ")
        + line[27:]
        for line in atom_lines("layered.pdb")
    ]
    write_lines("named.pdb", lines)
    model = ["--model", "MET sidechain, Cl-, SER sidechain", *reaction[:2], *reaction[4:]]
    mlmm("all", "-i", "named.pdb", *model, "--tsopt", "-o", "wild")
    summary = summary_of("screen", "--from", "wild", "--mutations", "b:S184AT, s184ag")
    assert {variant["name"] for variant in summary["variants"]} == {"b:S184AT", "s184ag"}
    for variant in summary["variants"]:
        folder = Path("out", variant["conformers"][0]["directory"])
        atoms = [line for line in atom_lines(folder / "built.pdb") if line[21:27] == "b 184A"]
        inside = [line[12:16].strip() for line in atoms if float(line[60:66]) == 0]
        assert " ".join(inside) == ("" if "GLY" in atoms[0] else "CB HB CG2 HG21 HG22 HG23 OG1 HG1")
        assert variant["status"] == "success"


def hydrogen_torsion(path):
    """Of the second residue's one hydrogen on CB, in degrees."""
    x = pdb_positions(path)
    place = {s[12:16].strip(): i for i, s in enumerate(atom_lines(path)) if int(s[22:26]) == 2}
    return parmed.geometry.dihedral(*(x[place[name]] for name in ("N", "CA", "CB", "HB")))


@pytest.mark.once
def test_a_side_chain_keeps_its_layer_beside_a_qm_backbone_and_its_branches():
    reaction = chloride_substitution("ACE VAL MET NME", shell=4)
    atoms = parmed.load_file(str(reaction[1])).atoms
    inside = {"ACE": ("C", "O"), "VAL": BACKBONE, "Cl-": ("Cl-",)}
    region = [
        atom.idx + 1
        for atom in atoms
        if atom.name in inside.get(atom.residue.name, ())
        or (atom.residue.name == "MET" and atom.name not in ("C", "O"))
    ]
    words = ["-i", "layered.pdb", "--model-indices", ",".join(map(str, region)), *reaction]
    mlmm("all", *words, "-o", "wild", code=(0, 4))
    unverified = summary_of("residues", "--from", "wild", code=4, out="residues")
    assert unverified["status"] == "partial" and "--tsopt" in unverified["hint"]

    Path("short.yaml").write_text("opt:\n  max_cycles: 1\n")
    words = ["--from", "wild", "--config", "short.yaml", "--mutations", "V2T,V2I,V2K"]
    before = hydrogen_torsion("wild/segments/seg_01/ts.pdb")
    for variant in summary_of("screen", *words, code=4)["variants"]:
        (run,) = variant["conformers"]
        built = Path("out", run["directory"], "built.pdb")
        own = [line for line in atom_lines(built) if int(line[22:26]) == 2]
        assert {s[12:16].strip() for s in own if float(s[60:66]) == 0} == {*BACKBONE} & {
            line[12:16].strip() for line in own
        }
        if variant["name"] != "V2K":
            assert np.cos(np.radians(hydrogen_torsion(built) - before)) > 0.7


def built_mutant(mutation, *model):
    """The QM atoms of each residue, as a screen builds them without a search to speak of."""
    mlmm("all", *model, "-o", "wild", code=(0, 4))
    Path("short.yaml").write_text("opt:\n  max_cycles: 1\n")
    words = ["--from", "wild", "--config", "short.yaml", "--mutations", mutation]
    (run,) = summary_of("screen", *words, code=4)["variants"][0]["conformers"]
    inside = {}
    for line in atom_lines(Path("out", run["directory"], "built.pdb")):
        if float(line[60:66]) == 0:
            inside.setdefault((line[17:20].strip(), int(line[22:26])), set()).add(
                line[12:16].strip()
            )
    return inside


@pytest.mark.once
def test_a_side_chain_that_is_cut_after_its_beta_carbon_stays_so():
    reaction = chloride_substitution("ACE LYS MET NME", shell=4)
    model = "ACE atoms C O, LYS backbone, LYS atoms CB, MET atoms N CA CB CG SD, Cl-"
    inside = built_mutant("K2R", "-i", "layered.pdb", "--model", model, *reaction)
    assert inside["ARG", 2] - {*BACKBONE} == {"CB", "HB2", "HB3"}


@pytest.mark.once
def test_water_that_takes_a_ligands_place_on_a_qm_metal_is_qm():
    parts = chlorinated("ACE ASP ALA MET NME")
    dry = leap(parts + "s = copy m")
    x, acid, alkyl = pdb_positions(dry.pdb), numbers(dry.parm, "ASP"), numbers(dry.parm, "MET")
    carbon, chlorine = x[[alkyl["CG"] - 1, alkyl["SD"] - 1]]
    root, *oxygens = x[[acid[name] - 1 for name in ("CG", "OD1", "OD2")]]
    places = {"Cl-": 2.8 * carbon - 1.8 * chlorine, "Na+": root + 2.3 * (sum(oxygens) - 2 * root)}
    for i, (ion, place) in enumerate(places.items()):
        parts += f"i{i} = copy {ion}\nset i{i}.1.1 position {{{' '.join(map(str, place))}}}\n"
    built = leap(parts + "s = combine {m i0 i1}\nsolvateshell s TIP3PBOX 4")
    region = "MET sidechain, Cl-, auto Na+"
    scan = f"[({alkyl['CG']},{len(x) + 1},1.8),({alkyl['CG']},{alkyl['SD']},3.2)]"
    words = ["-i", built.pdb, "--parm", built.parm, "--model", region, "--movable-cutoff", 0.1]
    held = ",".join(map(str, [*acid.values(), len(x) + 2]))
    inside = built_mutant("D2A", *words, "--freeze-atoms", held, "-s", scan, "--tsopt")
    assert any(name == "WAT" for name, _ in inside)


def test_an_earlier_run_is_known_by_its_contents(wild):
    shutil.copytree(wild, "copy")
    first = summary_of("residues", "--from", "copy", "--recompute", 0)
    again = summary_of("residues", "--from", "./copy/", "--recompute", 0)
    assert first["n_gradient_calls"] > 0 == again["n_gradient_calls"]

    record = read_json("copy/model.json")
    foreign = {"backend": "uma", "backend_model": "uma-s-1p2"}
    Path("copy/model.json").write_text(
        json.dumps(record | {"options": record["options"] | foreign})
    )
    assert (
        "GFN1" in summary_of("residues", "--from", "copy", "-b", "gfn1", "--recompute", 0)["level"]
    )
    Path("copy/model.json").write_text(json.dumps(record | {"model_hash": "another"}))
    assert "no longer give" in refusal("residues", "--from", "copy", "--deterministic")
    Path("copy/model.json").write_text(json.dumps(record | {"guessed_direction": "forms C1-H3"}))
    (warning,) = summary_of("residues", "--from", "copy", "--recompute", 0)["warnings"]
    assert "goes downhill (forms C1-H3)" in warning
    step = {"tag": "seg_02", "has_whole_barrier": False}
    Path("copy/model.json").write_text(json.dumps(record | {"step": step}))
    for words in ["residues"], ["screen", "--mutations", "K3A"]:
        assert "wrong sign" in refusal(*words, "--from", "copy")
