"""Topologies that OpenMM's reader cannot judge, against Amber's own programs."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import parmed
import pytest
from amber import leap
from oracles import openmm_reference
from support import KCAL, atom_lines, mlmm, need, refusal, summary_of, xyz_positions

BOHR = 0.529177210903
COULOMB = 332.0637133
FF14SB = "source leaprc.protein.ff14SB\n"
# A water at the end of each system serves as the QM region.
WATER = "\nsource leaprc.water.tip3p\nw = copy TP3\ntranslate w {0 0 7}\ns = combine {s w}\n"
SERINE = FF14SB + "s = sequence {ACE SER NME}" + WATER
SANDER_INPUT = """forces
&cntrl nstlim=1, dt=0, ntb=0, igb=0, cut=999 /
&ewald eedmeth=4 /
&debugf do_debugf=1, dumpfrc=1 /
"""


def run(*words, text=None):
    need(shutil.which(words[0]), words[0])
    subprocess.run(list(map(str, words)), input=text, text=True, check=True, capture_output=True)


def restart_positions(path):
    return parmed.amber.Rst7(str(path)).coordinates.reshape(-1, 3)


def write_restart(x, path="x.rst7"):
    restart = parmed.amber.Rst7(natom=len(x))
    restart.coordinates = x
    restart.write(path)
    return path


def shaken(restart, size=0.04):
    x = restart_positions(restart)
    return write_restart(x + np.random.default_rng(0).normal(0, size, x.shape))


def sander(parm, restart, program="sander"):
    """The energy and forces in kcal/mol and Å, with our Coulomb constant in place of Amber's."""
    raw = parmed.amber.AmberFormat(str(parm))
    raw.parm_data["CHARGE"] = [q * COULOMB**0.5 / 18.2223 for q in raw.parm_data["CHARGE"]]
    raw.write_parm("sander.parm7")
    Path("mdin").write_text(SANDER_INPUT)
    Path("forcedump.dat").unlink(missing_ok=True)
    run(program, "-O", "-p", "sander.parm7", "-c", restart)
    dump = Path("forcedump.dat").read_text()
    n = len(raw.parm_data["CHARGE"])
    forces = np.array(dump.split("Total Force")[1].split()[: 3 * n], float).reshape(n, 3)
    return float(dump.split("START of Energies")[1].split()[0]), forces


def on_water(parm, restart):
    n = len(restart_positions(restart))
    return ["-i", restart, "--parm", parm, "-q", 0, "--model-indices", f"{n - 2}-{n}"]


def ours(parm, restart):
    summary = summary_of("sp", *on_water(parm, restart), "--no-embedcharge")
    forces = np.load("out/forces.npy") * KCAL / BOHR
    return summary["energy_terms"]["real_mm"] * KCAL, forces, summary["warnings"]


def assert_as_sander(parm, restart, program="sander"):
    """sander rounds a phase of 3.141594 to pi, which is most of the difference."""
    energy, forces, warnings = ours(parm, restart)
    expected, expected_forces = sander(parm, restart, program)
    assert energy == pytest.approx(expected, abs=1e-4)
    assert np.abs(forces - expected_forces)[:-3].max() < 1e-3
    return warnings


def placed(parm, restart):
    """The geometry as Retort writes it when nothing may move but the water."""
    n = len(restart_positions(restart))
    summary_of("opt", *on_water(parm, restart), "--freeze-atoms", f"1-{n - 3}", "--thresh", "gau")
    return xyz_positions("out/final_geometry.xyz")[:-3]


def openmm_refuses(parm, restart):
    return refusal("sp", *on_water(parm, restart), "--mm-backend", "openmm", code=2)


LONE_PAIRS = {
    "peptide": "source oldff/leaprc.ff02polEP.r1\ns = sequence {ACE SER MET HID CYS ASN NME}",
    "sugar": "source leaprc.GLYCAM_06EPb\ns = sequence {ROH 0GB}",
}


def with_lone_pairs(name):
    """Each point gets a charge of its own, so that two that have changed places are noticed."""
    system = leap(LONE_PAIRS[name] + WATER)
    raw = parmed.amber.AmberFormat(str(system.parm))
    for i, kind in enumerate(raw.parm_data["AMBER_ATOM_TYPE"]):
        raw.parm_data["CHARGE"][i] += 0.02 * (-1) ** i * (kind == "EP")
    raw.write_parm(str(system.parm))
    return system


@pytest.mark.parametrize("name", LONE_PAIRS)
def test_lone_pairs_equal_sanders(name):
    system = with_lone_pairs(name)
    assert_as_sander(system.parm, shaken(system.restart))


def test_a_pocket_is_cut_from_a_file_with_lone_pairs():
    system = leap(LONE_PAIRS["peptide"])
    mlmm("extract", "-i", system.pdb, "-c", "SER", "-r", 0)
    assert len(atom_lines("pocket.pdb")) == 11 + 6  # with both peptide bonds


def test_lone_pairs_at_the_boundary():
    """The ML region is a methyl group and its sulfur, with two lone pairs that an MM atom helps
    to place; then the methyl group alone, whose link host has them."""
    system = leap("source oldff/leaprc.ff02polEP.r1\ns = sequence {ACE MET NME}")
    names = [atom.name for atom in parmed.load_file(str(system.parm)).atoms]
    sulfur = names.index("SD")
    x = restart_positions(shaken(system.restart))
    direction = np.random.default_rng(1).normal(size=x.shape)
    for first, embed in (
        (sulfur + 1, []),
        (sulfur + 1, ["--embedcharge"]),
        (sulfur + 4, ["--embedcharge"]),
    ):
        words = ["--parm", system.parm, "-q", 0, "--model-indices", f"{first}-{sulfur + 7}", *embed]
        results = [
            summary_of("sp", "-i", write_restart(x + step * direction), *words)
            for step in (1e-3, -1e-3, 0)
        ]
        slope = (results[0]["energy_au"] - results[1]["energy_au"]) / 2e-3 * BOHR
        assert slope == pytest.approx(-np.vdot(np.load("out/forces.npy"), direction), abs=2e-4)
        assert results[2]["n_link_atoms"] == 1


HALIDE = """
loadamberparams parm10.dat
loadamberparams halide.frcmod
addAtomTypes {{"CT" "C" "sp3"} {"H1" "H" "sp3"} {"Br" "Br" "sp3"} {"EP" "" "sp3"}}
s = loadmol2 halide.mol2
"""


def halide(atoms, bonds):
    rows = [f"{i + 1} {row}" for i, row in enumerate(atoms)]
    links = [f"{i + 1} {a} {b} 1" for i, (a, b) in enumerate(bonds)]
    head = ["@<TRIPOS>MOLECULE", "LIG", f"{len(rows)} {len(links)} 1 0 0", "SMALL", "USER_CHARGES"]
    parts = [
        *head,
        "@<TRIPOS>ATOM",
        *rows,
        "@<TRIPOS>BOND",
        *links,
        "@<TRIPOS>SUBSTRUCTURE",
        "1 LIG 1 TEMP 0 **** **** 0 ROOT",
        "",
    ]
    Path("halide.mol2").write_text("\n".join(parts))
    bond = "Br-EP 600.0 1.3\nCT-EP 600.0 0.3\n"
    angle = "H1-CT-Br 50.0 106.5\nF -CT-Br 50.0 110.0\nCT-Br-EP 150.0 180.0\n"
    Path("halide.frcmod").write_text(
        f"sigma hole\nMASS\nEP 0.0\n\nBOND\n{bond}\nANGLE\n{angle}\nNONBON\n EP 0.0 0.0\n\n"
    )
    return leap(HALIDE + WATER)


BROMOMETHANE = [
    "C 0 0 0 CT 1 LIG -0.1",
    "H1 -0.35 1.03 0 H1 1 LIG 0.08",
    "H2 -0.35 -0.51 0.89 H1 1 LIG 0.08",
    "H3 -0.35 -0.51 -0.89 H1 1 LIG 0.08",
    "Br 1.95 0 0 Br 1 LIG -0.19",
    "EP 3.2 0.1 0 EP 1 LIG 0.05",
]


def test_a_sigma_hole_lies_on_the_line_of_its_bond():
    system = halide(BROMOMETHANE, [(1, 2), (1, 3), (1, 4), (1, 5), (5, 6)])
    carbon, *_, bromine, hole = placed(system.parm, shaken(system.restart))
    bond = (bromine - carbon) / np.linalg.norm(bromine - carbon)
    assert hole == pytest.approx(bromine + 1.3 * bond, abs=1e-6)
    assert "\nBr " in Path("out/final_geometry.xyz").read_text()  # which tleap lists as boron
    assert "extra points outside water" in openmm_refuses(system.parm, "x.rst7")
    x = restart_positions("x.rst7")
    x[4] = x[0]
    assert "place atom 6" in refusal("sp", *on_water(system.parm, write_restart(x)))


def test_a_sigma_hole_beside_three_heavy_atoms_equals_sanders():
    """Amber gives it a carbonyl's frame, as on an aryl halide."""
    atoms = ["C 0 0 0 CT 1 LIG 0.1", "F1 -0.7 1.2 0 F 1 LIG -0.1", "F2 -0.7 -1.2 0 F 1 LIG 0.14"]
    system = halide(atoms + BROMOMETHANE[4:], [(1, 2), (1, 3), (1, 4), (4, 5)])
    assert_as_sander(system.parm, shaken(system.restart))


def test_five_point_water_at_rest_equals_sanders():
    five = "source leaprc.water.tip3p\nloadamberparams frcmod.tip5p\nf = copy TP5\n"
    system = leap(FF14SB + five + "translate f {0 0 -4}\np = sequence {ACE NME}\ns = combine {p f}")
    x = restart_positions(system.restart)
    rest = parmed.load_file(str(system.parm)).atoms[13].bonds
    side, across = sorted(bond.type.req for bond in rest)
    height = np.sqrt(side**2 - across**2 / 4)
    x[13:15] = x[12] + [[across / 2, height, 0], [-across / 2, height, 0]]
    words = ["-i", write_restart(x), "--parm", system.parm, "-q", 0, "--model-indices", "9-12"]
    energy = summary_of("sp", *words)["energy_terms"]["real_mm"] * KCAL
    assert energy == pytest.approx(sander(system.parm, "x.rst7")[0], abs=1e-4)
    assert abs(openmm_reference(system.parm, x)[0] * KCAL - energy) > 0.01
    assert "five-point" in refusal("sp", *words, "--mm-backend", "openmm", code=2)


def test_a_point_without_a_frame_is_refused_as_by_amber():
    system = halide(BROMOMETHANE, [(1, 2), (1, 3), (1, 4), (1, 5), (1, 6)])
    assert "atom 6 (EP of" in refusal("sp", *on_water(system.parm, system.restart))


RULES = [
    "'FD-2' ParentAtom 'OG' FrameAtom2 'CB' Vector1E -0.5",
    "'Flex-2' ParentAtom 'N' FrameAtom2 'H' Vector12 0.3",
    "'Flex-3' ParentAtom 'C' FrameAtom2 'O' FrameAtom3 'CA' Vector12 0.3 Vector13 0.2",
    "'FD-3' ParentAtom 'OG' FrameAtom2 'HG' FrameAtom3 'CB' Vector1E 0.3 Vector23 0.4",
    "'FAD-3' ParentAtom 'O' FrameAtom2 'C' FrameAtom3 'CA' Vector1E 0.3 Theta 2.0",
    "'Out-3' ParentAtom 'CB' FrameAtom2 'HB2' FrameAtom3 'CA' Vector12 0.3 Vector13 0.2 "
    "Vector12x13 0.25",
    "'FD-4' ParentAtom 'CA' FrameAtom2 'N' FrameAtom3 'C' FrameAtom4 'CB' Vector13 1.1 "
    "Vector23 0.8 Vector1E 0.35",
]


def test_listed_frames_equal_those_of_mdgx():
    system = leap(SERINE)
    with Path("rules").open("w") as rules:
        for i, rule in enumerate(RULES):
            words = f"ExtraPoint 'E{i}' ResidueName 'SER' Charge {0.1 * (-1) ** i} FrameType {rule}"
            pairs = np.reshape(words.split(), (-1, 2))
            rules.write("&rule\n" + "".join(f" {key} {value}\n" for key, value in pairs) + "&end\n")
    files = f"&files\n -p s.parm7\n -c {shaken(system.restart)}\n -xpt rules\n&end\n"
    Path("mdin").write_text(files + "&parmedit\n NewPrmtop v.parm7\n NewInpcrd v.rst7\n&end\n")
    run("mdgx", "-O", "-i", "mdin")
    x = restart_positions("v.rst7")
    assert placed("v.parm7", "v.rst7") == pytest.approx(x[:-3], abs=1e-6)
    # The points add Coulomb terms alone, with the exclusions that mdgx lists.
    data = parmed.amber.AmberFormat("v.parm7").parm_data
    plain = parmed.load_file(str(system.parm))
    real = np.flatnonzero(data["MASS"])
    owner = np.arange(len(x))
    frames = np.reshape(data["VIRTUAL_SITE_FRAMES"], (-1, 6)) - 1
    owner[frames[:, 0]] = frames[:, 1]
    scale = np.ones((len(x), len(x)))
    firsts = np.repeat(range(len(x)), data["NUMBER_EXCLUDED_ATOMS"])
    for a, b in zip(firsts, data["EXCLUDED_ATOMS_LIST"], strict=True):
        scale[a, b - 1] *= b == 0
    for torsion in plain.dihedrals:
        if not torsion.ignore_end:
            a, b = owner == real[torsion.atom1.idx], owner == real[torsion.atom4.idx]
            scale[np.ix_(a, b)] = scale[np.ix_(b, a)] = 1 / 1.2
    scale[np.ix_(real, real)] = 0
    a, b = np.triu_indices(len(x), 1)
    q = np.array(data["CHARGE"])
    added = COULOMB * np.sum(scale[a, b] * q[a] * q[b] / np.linalg.norm(x[a] - x[b], axis=1))
    expected = openmm_reference(system.parm, x[real])[0] * KCAL + added
    assert ours("v.parm7", "v.rst7")[0] == pytest.approx(expected, abs=1e-4)


def test_12_6_4_terms_between_single_atoms_equal_sanders():
    """The last pair is 1-4, which has no such term."""
    pairs = ["s.4.MG s.2.OG 100.0", "s.1.O s.4.MG 50.0", "s.5.O s.4.MG 70.0", "s.2.OG s.2.N 11.0"]
    ion = "\nsource leaprc.water.tip3p\naddions s MG 1"
    commands = FF14SB + "s = sequence {ACE SER NME}" + ion + WATER
    plain = leap(commands, "plain")
    system = leap(commands + "".join(f"addC4Pairwise {pair}\n" for pair in pairs))
    assert_as_sander(system.parm, shaken(system.restart))
    assert ours(plain.parm, "x.rst7")[0] - ours(system.parm, "x.rst7")[0] > 0.1
    assert "between single atoms" in openmm_refuses(system.parm, "x.rst7")


@pytest.mark.parametrize("masses", ["omas\n", ""])
def test_les_equals_sander(masses):
    """Three copies of a side chain, within which a hydroxyl group is copied twice again."""
    system = leap(FF14SB + "s = sequence {ACE TYR NME}" + WATER)
    files = "".join(
        f"file {kind} name=({name}) {mode}\n"
        for kind, name, mode in [
            ("rprm", "s.parm7", "read"),
            ("rcrd", "s.rst7", "read"),
            ("wprm", "les.parm7", "wovr"),
            ("wcrd", "les.rst7", "wovr"),
        ]
    )
    spaces = "spac numc=3 pick #prt 11 25 done\nspac numc=2 pick #prt 20 21 done\n"
    run("addles", text=f"{files}action\n{masses}{spaces}*EOD\n")
    energy, _, warnings = ours("les.parm7", "les.rst7")
    assert energy == pytest.approx(ours(system.parm, system.restart)[0], abs=1e-3)
    assert ["LES copies" in warning for warning in warnings] == [True]
    assert_as_sander("les.parm7", shaken("les.rst7"), "sander.LES")
    for atoms in ("7-10", "11-13"):
        words = ["-i", "x.rst7", "--parm", "les.parm7", "-q", 0, "--model-indices", atoms]
        assert "LES copy" in refusal("sp", *words)


def test_a_perturbed_topology_is_taken_unperturbed():
    """The terms of one atom move to the PERT sections, as tleap lays them out."""
    system = leap(SERINE)
    raw = parmed.amber.AmberFormat(str(system.parm))
    pointers = raw.parm_data["POINTERS"]
    pointers[20] = 1
    for i, kind in enumerate(["BOND", "ANGLE", "DIHEDRAL"]):
        rows = np.reshape(raw.parm_data[f"{kind}S_INC_HYDROGEN"], (-1, i + 3))
        moved = (np.abs(rows[:, :-1]) == 3 * 7).any(axis=1)
        raw.parm_data[f"{kind}S_INC_HYDROGEN"] = rows[~moved].ravel().tolist()
        pointers[2 + 2 * i] -= int(moved.sum())
        pointers[21 + i] = int(moved.sum())
        raw.add_flag(f"PERT_{kind}_ATOMS", "10I8", data=rows[moved, :-1].ravel().tolist())
        states = rows[moved, -1].tolist() + [1] * moved.sum()
        raw.add_flag(f"PERT_{kind}_PARAMS", "10I8", data=states)
    raw.write_parm("pert.parm7")
    energy, _, warnings = ours("pert.parm7", shaken(system.restart))
    assert energy == pytest.approx(ours(system.parm, "x.rst7")[0], abs=1e-9)
    assert ["unperturbed state" in warning for warning in warnings] == [True]


def test_a_negative_period_continues_a_series():
    system = leap(SERINE)
    raw = parmed.amber.AmberFormat(str(system.parm))
    highest = np.argmax(raw.parm_data["DIHEDRAL_FORCE_CONSTANT"])
    raw.parm_data["DIHEDRAL_PERIODICITY"][highest - 1] *= -1
    raw.write_parm("series.parm7")
    assert_as_sander("series.parm7", shaken(system.restart))
    assert abs(ours("series.parm7", "x.rst7")[0] - ours(system.parm, "x.rst7")[0]) > 0.01


def test_a_polarisable_topology_is_refused():
    commands = "source oldff/leaprc.ff02pol.r1\nset default IPOL 1\ns = sequence {ACE SER NME}"
    leap(commands + WATER + "saveamberparmpol s pol.parm7 pol.rst7")
    assert "pol.parm7 has polarisable atoms" in refusal("sp", *on_water("pol.parm7", "pol.rst7"))


def test_drude_water_equals_sander():
    drude = "source leaprc.water.opc3pol\nd = copy O3P\ntranslate d {0 0 -5}\n"
    system = leap(FF14SB + drude + "p = sequence {ACE NME}\ns = combine {d p}")
    energy, forces = sander(system.parm, system.restart)
    words = ["-i", system.restart, "--parm", system.parm, "-q", 0, "--model-indices"]
    summary = summary_of("sp", *words, "9-12", "--no-embedcharge")
    assert summary["energy_terms"]["real_mm"] * KCAL == pytest.approx(energy, abs=1e-4)
    assert np.abs(np.load("out/forces.npy") * KCAL / BOHR - forces)[12:].max() < 1e-3
    assert "Drude particle" in refusal("sp", *words, "13-16")


@pytest.mark.parametrize(
    ("flag", "name"), [("AMOEBA_FORCEFIELD", "AMOEBA"), ("POL_GAUSS_FORCEFIELD", "pGM")]
)
def test_other_force_fields_are_refused_by_name(peptide, flag, name):
    Path("other.parm7").write_text(f"{peptide.parm.read_text()}%FLAG {flag}\n%FORMAT(i5)\n    1\n")
    assert name in refusal("sp", *peptide.args, "--parm", "other.parm7")
