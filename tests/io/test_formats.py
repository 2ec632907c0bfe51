"""mmCIF, NetCDF, very large PDB files, extra points and 12-6-4 terms."""

from pathlib import Path

import gemmi
import numpy as np
import parmed
import pytest
from amber import leap
from oracles import openmm_reference
from scipy.io import netcdf_file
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

ALANINE = "source leaprc.protein.ff19SB\ns = sequence {ACE ALA NME}\n"


def as_cif(pdb, path, chain="AAA"):
    structure = gemmi.read_structure(str(pdb))
    for part in structure[0]:
        part.name = chain
    structure.setup_entities()
    structure.make_mmcif_document().write_file(path)
    return path


def atoms_of(path):
    structure = gemmi.read_structure(str(path))  # what it hands out does not keep it alive
    return [
        [
            (c.chain.name, c.residue.name, str(c.residue.seqid), c.atom.name, c.atom.b_iso)
            for c in model.all()
        ]
        for model in structure
    ]


def test_mmcif_goes_in_and_comes_out(peptide):
    given = as_cif(peptide.pdb, "given.cif")
    assert (
        summary_of("sp", *peptide.args, "-i", given)["energy_au"]
        == summary_of("sp", *peptide.args)["energy_au"]
    )
    summary_of("opt", *peptide.args, "-i", given, "--max-cycles", 3, "--dump", code=4)
    assert atoms_of("out/final_geometry.cif") == atoms_of(given)
    assert atoms_of("out/optimization.cif")[1:2] == atoms_of(given)
    final = gemmi.read_structure("out/final_geometry.cif")
    assert np.allclose(
        [c.atom.pos.tolist() for c in final[0].all()],
        xyz_positions("out/final_geometry.xyz"),
        atol=1e-6,
    )
    assert list(b_factors("out/final_geometry.pdb")) == list(b_factors(peptide.pdb))


def test_layers_are_written_into_mmcif(peptide):
    words = ["--model-indices", peptide.indices, "--radius-freeze", 4]
    mlmm("define-layer", "-i", as_cif(peptide.plain, "p.cif"), *words)
    assert atoms_of("p_layered.cif") == atoms_of(as_cif(peptide.pdb, "expected.cif"))
    assert "_entity.id" in Path("p_layered.cif").read_text()
    assert "too long" in refusal("define-layer", "-i", "p.cif", *words, "-o", "p.pdb", code=2)


@pytest.mark.parametrize("frames", [0, 2])
def test_netcdf_under_any_name(peptide, frames):
    x = pdb_positions(peptide.pdb)
    with netcdf_file("md.7", "w", version=2) as file:
        shape = ("frame", "atom", "spatial")[0 if frames else 1 :]
        for name, size in zip(shape[::-1], (3, len(x), frames), strict=False):
            file.createDimension(name, size)
        file.createVariable("coordinates", "d", shape)[:] = [x, x + 1] if frames else x
    words = [*peptide.args, "--ref-pdb", peptide.pdb, "-i"]
    summary = summary_of("sp", *words, "md.7")
    assert summary["energy_au"] == pytest.approx(
        summary_of("sp", *peptide.args)["energy_au"], abs=1e-9
    )
    assert len(summary["warnings"]) == bool(frames)
    Path("cut.rst7").write_bytes(Path("md.7").read_bytes()[: 12 * len(x)])
    assert "cut short" in refusal("sp", *words, "cut.rst7")


@pytest.mark.once
@pytest.mark.parametrize("style", ["hybrid-36", "wrapped", "wide", "stars"])
def test_more_atoms_and_residues_than_the_columns_hold(style):
    def hybrid(number, width):
        rest = number - 10**width
        return np.base_repr(rest + 10 * 36 ** (width - 1), 36) if rest >= 0 else number

    def fields(atom, residue):
        return {
            "hybrid-36": f"  {hybrid(atom, 5):>5}|{hybrid(residue, 4):>4} ",
            "wrapped": f"  {atom % 100000:5}|{residue % 10000:4} ",
            "wide": f"{atom:7}|{f'{residue:4}':5}",
            "stars": f"  {atom if atom < 100000 else '*****':>5}|{residue % 10000:4} ",
        }[style]

    n = 34000
    lines = [
        "ATOM"
        + fields(3 * i + k + 1, i + 1).replace("|", f"  {name:<3} WAT  ")
        + f"   {i % 40 * 4 + k:8.3f}{i // 40 % 40 * 4:8.3f}{i // 1600 * 4:8.3f}"
        for i in range(n)
        for k, name in enumerate(["O", "H1", "H2"])
    ]
    write_lines("big.pdb", lines)
    mlmm(
        "define-layer",
        "-i",
        "big.pdb",
        "--model-indices",
        f"{3 * n - 2}-{3 * n}",
        "--radius-freeze",
        2.5,
    )
    assert list(b_factors("big_layered.pdb")[-7:]) == [20, 10, 10, 10, 0, 0, 0]
    if style in ("hybrid-36", "wide"):
        mlmm("extract", "-i", "big.pdb", "-c", n, "-r", 1000)
        pocket = gemmi.read_structure("pocket.pdb")
        last = pocket[0][-1][-1]
        assert (last[-1].serial, last.seqid.num) == (3 * n, n)


@pytest.fixture
def opc():
    return leap(ALANINE + "source leaprc.water.opc\nsolvatebox s OPCBOX 3")


def test_extra_points_equal_openmms(opc):
    x = pdb_positions(opc.pdb)
    points = [i for i, line in enumerate(atom_lines(opc.pdb)) if "EPW" in line]
    x += np.random.default_rng(0).normal(0, 0.05, x.shape)
    lines = [
        f"{s[:30]}{a:8.3f}{b:8.3f}{c:8.3f}"
        for s, (a, b, c) in zip(atom_lines(opc.pdb), x, strict=True)
    ]
    words = ["-i", write_lines("moved.pdb", lines), "--parm", opc.parm, "-q", 0]
    summary = summary_of(
        "sp", *words, "--model-indices", f"{len(x) - 3}-{len(x)}", "--no-embedcharge"
    )
    energy, forces = openmm_reference(opc.parm, pdb_positions("moved.pdb"))
    forces[points] = 0
    assert summary["energy_terms"]["real_mm"] == pytest.approx(energy, abs=1e-8)
    assert np.abs(np.load("out/forces.npy") - forces)[:-4].max() < 1e-8
    assert summary["n_link_atoms"] == 0
    assert [w for w in summary["warnings"] if "periodic box" not in w] == []


def test_a_minimum_with_extra_points(opc):
    n = len(atom_lines(opc.pdb))
    words = ["--parm", opc.parm, "-q", 0, "--model-indices", f"{n - 3}-{n - 1}"]
    summary = summary_of("opt", "-i", opc.pdb, *words, "--movable-cutoff", 5)
    assert summary["status"] == "converged"
    o, h1, h2, point = xyz_positions("out/final_geometry.xyz")[-4:]
    assert np.linalg.norm(o - pdb_positions(opc.pdb)[-4]) > 0.05
    assert point - o == pytest.approx(0.147722363 * (h1 + h2 - 2 * o), abs=1e-5)  # OpenMM's opc.xml
    again = summary_of("sp", "-i", "out/final_geometry.xyz", *words)
    assert again["energy_au"] == pytest.approx(summary["energy_hartree"], abs=1e-8)


def test_five_point_water_has_tetrahedral_lone_pairs():
    water = leap("source leaprc.water.tip3p\nloadamberparams frcmod.tip5p\ns = copy TP5")
    summary_of(
        "opt",
        "-i",
        water.restart,
        "--parm",
        water.parm,
        "--mm-only",
        "--no-microiter",
        "--max-cycles",
        1,
    )
    o, h1, h2, *points = xyz_positions("out/final_geometry.xyz")
    a, b = points - o
    assert np.linalg.norm([a, b], axis=1) == pytest.approx(0.70, abs=2e-3)
    assert np.degrees(np.arccos(a @ b / (a @ a))) == pytest.approx(109.47, abs=0.2)
    assert (a - b) @ (h1 - o) == pytest.approx(0, abs=1e-6) and (a + b) @ (h1 + h2 - 2 * o) < 0


def test_unusual_topologies_equal_openmms(peptide):
    """Off-diagonal Lennard-Jones terms, 1-4 scales by torsion, negative atomic numbers, a cap."""
    topology = parmed.load_file(str(peptide.parm))
    parmed.tools.changeLJPair(topology, "@%OW", "@%O2", 3.0, 0.3).execute()
    for i, kind in enumerate(topology.dihedral_types):
        kind.scee, kind.scnb = 1 + i / 100, 2 - i / 100
    topology.save("odd.parm7")
    energy, forces = openmm_reference("odd.parm7", pdb_positions(peptide.pdb))
    raw = parmed.amber.AmberFormat("odd.parm7")
    raw.parm_data["ATOMIC_NUMBER"] = [-1] * len(forces)
    raw.parm_data["POINTERS"][29] = 1
    raw.write_parm("odd.parm7")
    summary = summary_of("sp", *peptide.args, "--parm", "odd.parm7", "--no-embedcharge")
    assert summary["energy_terms"]["real_mm"] == pytest.approx(energy, abs=1e-8)
    assert np.abs(np.load("out/forces.npy") - forces)[-30:].max() < 1e-8
    assert "solvent cap" in summary["warnings"][0]


def test_12_6_4_equals_openmm():
    system = leap(
        ALANINE + "source leaprc.water.tip3p\nloadamberparams frcmod.ions234lm_1264_tip3p\n"
        "addions s MG 2\nsolvatebox s TIP3PBOX 3"
    )
    topology = parmed.load_file(str(system.parm))
    parmed.tools.add12_6_4(
        topology, ":MG", polfile=Path(parmed.__file__).parents[4] / "dat/leap/parm/lj_1264_pol.dat"
    ).execute()
    topology.save("c4.parm7")
    x = pdb_positions(system.pdb)
    summary = summary_of(
        "sp",
        "--no-embedcharge",
        "-i",
        write_lines("cluster.pdb", atom_lines(system.pdb)),
        "--parm",
        "c4.parm7",
        "-q",
        0,
        "--model-indices",
        f"{len(x) - 2}-{len(x)}",
    )
    energy, forces = openmm_reference("c4.parm7", x)
    assert summary["energy_terms"]["real_mm"] == pytest.approx(energy, abs=1e-8)
    assert np.abs(np.load("out/forces.npy") - forces)[:-3].max() < 1e-8
    assert (openmm_reference(system.parm, x)[0] - energy) * KCAL > 5
