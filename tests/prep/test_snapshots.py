"""Periodic snapshots are made whole. The tests wrap tleap's boxes as MD programs do."""

import itertools
from pathlib import Path
from types import SimpleNamespace

import gemmi
import numpy as np
import parmed
import pytest
from amber import leap, moved, utility
from support import (
    DATA,
    SHARED,
    atom_lines,
    b_factors,
    mlmm,
    needs_shared,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
    xyz_positions,
)

# Two chains side by side. The QM region is the serine's side chain, between them.
DIMER = """
source leaprc.protein.ff19SB
source leaprc.water.{water}
a = sequence {{ACE ALA SER ALA NME}}
b = sequence {{ACE GLY GLY GLY NME}}
translate b {{0 0 -5.6}}
s = combine {{a b}}
{solvate}
addions s Na+ 1 Cl- 1
"""
BOXES = {
    "orthorhombic": ("tip3p", "solvatebox s TIP3PBOX 6"),
    "octahedron": ("opc", "solvateoct s OPCBOX 6"),
}


def build(directory, water, solvate):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        system = leap(DIMER.format(water=water, solvate=solvate))
    topology = parmed.load_file(str(system.parm), str(system.restart))
    cell = gemmi.UnitCell(*np.round(topology.box[:3], 3), *np.round(topology.box[3:], 2))
    side_chain = [a.idx for a in topology.residues[2] if a.name in ("CB", "HB2", "HB3", "OG", "HG")]
    indices = ",".join(str(i + 1) for i in side_chain)
    owners = parmed.utils.tag_molecules(topology)
    return SimpleNamespace(
        pdb=system.pdb,
        x=pdb_positions(system.pdb),
        cell=cell,
        axes=np.array(cell.orth.mat.tolist()).T,
        molecules=[sorted(owner) for owner in owners],
        symbols=[a.element_name if a.atomic_number else "X" for a in topology.atoms],
        qm=side_chain,
        region=["--model-indices", indices],
        args=["--parm", system.parm, "-q", 0, "--model-indices", indices],
    )


@pytest.fixture(scope="module", params=BOXES)
def box(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("box"), *BOXES[request.param])


def wrapped(box, how, seed=0):
    """Into a cell with a corner near the QM region, which is thus cut or parted from its chain."""
    rng = np.random.default_rng(seed)
    corner = box.x[box.qm].mean(axis=0) + rng.normal(0, 0.3, 3)
    images = -np.floor((box.x - corner) @ np.linalg.inv(box.axes))
    for atoms in box.molecules if how != "atoms" else []:
        images[atoms] = images[atoms[0]] if how == "molecules" else rng.integers(-3, 4, 3)
    return box.x + images @ box.axes


def save(path, box, x, with_box=True):
    lengths, angles = box.cell.parameters[:3], box.cell.parameters[3:]
    record = "CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1"
    lines = [
        moved(line, lambda _, p=p: p) + ("\nTER" if i in {m[-1] for m in box.molecules[:2]} else "")
        for i, (line, p) in enumerate(zip(atom_lines(box.pdb), x, strict=True))
    ]
    return write_lines(path, [record.format(*lengths, *angles)] * with_box + lines)


def as_computed(box, path, *words):
    """The positions that a calculation uses, and what it says of them."""
    summary = utility("oniom-export", *box.args, "-i", path, "-o", "a.inp", *words)
    rows = Path("a.inp").read_text().split("* xyz")[1].splitlines()[1:-1]
    return np.array([row.split()[1:] for row in rows], float), notices(summary)


def layered(box, path, *words, out="layered.pdb"):
    summary = utility("define-layer", "-i", path, *box.region, "-o", out, *words)
    return pdb_positions(out), notices(summary)


def notices(summary):
    return [warning for warning in summary["warnings"] if "made whole" in warning]


def assert_whole(box, x):
    """Against a search of all images: the solute as built, and each other molecule nearest."""
    x = x - (x - box.x)[box.qm[0]]
    solute = box.molecules[0] + box.molecules[1]
    assert x[solute] == pytest.approx(box.x[solute], abs=0.003)
    images = np.array(list(itertools.product(range(-2, 3), repeat=3))) @ box.axes
    for atoms in box.molecules[2:]:
        assert np.ptp((x - box.x)[atoms], axis=0).max() < 0.02
        real = [i for i in atoms if box.symbols[i] != "X"]
        places = box.x[real].mean(axis=0) + images
        nearest = np.linalg.norm(places[:, None] - x[box.qm], axis=2).min()
        assert np.linalg.norm(x[real].mean(axis=0) - x[box.qm], axis=1).min() < nearest + 0.02


@pytest.mark.parametrize("how", ["atoms", "molecules", "diffused"])
def test_any_wrapping_gives_one_cluster(box, how):
    path = save("wrapped.pdb", box, wrapped(box, how))
    x, said = layered(box, path)
    assert_whole(box, x)
    assert len(said) == 1 and ("had been split" in said[0]) == (how == "atoms")
    assert layered(box, "layered.pdb", out="again.pdb")[1] == []
    assert Path("again.pdb").read_text() == Path("layered.pdb").read_text()
    assert notices(summary_of("sp", "-i", "layered.pdb", *box.args)) == []
    forces = np.load("out/forces.npy")
    assert len(notices(summary_of("sp", "-i", path, *box.args))) == 1
    assert np.abs(np.load("out/forces.npy") - forces).max() < 5e-3  # the rounding of a PDB file


@pytest.mark.filterwarnings("ignore:Could not find netCDF4")
@pytest.mark.parametrize("kind", ["rst7", "velocities", "ncrst"])
def test_a_restart_gives_its_box(box, kind):
    x = wrapped(box, "atoms")
    restart = parmed.amber.Rst7(natom=len(x))
    restart.coordinates, restart.box = x, box.cell.parameters
    if kind == "velocities":
        restart.vels = x / 100
    restart.write("md.rst7", netcdf=kind == "ncrst")
    whole = parmed.amber.Rst7(natom=len(x))
    whole.coordinates, whole.box = box.x, box.cell.parameters
    whole.write("whole.rst7")
    energies = [
        summary_of("sp", "-i", f, *box.args)["energy_au"] for f in ("md.rst7", "whole.rst7")
    ]
    assert energies[0] == pytest.approx(energies[1], abs=1e-5)


@pytest.mark.parametrize("box", ["orthorhombic"], indirect=True)
class TestInOneBox:
    def test_a_topology_gives_the_same_cluster(self, box):
        assert_whole(box, as_computed(box, save("md.pdb", box, wrapped(box, "atoms", 1)))[0])

    @pytest.mark.parametrize("radius", [4, 8])
    def test_layers_that_were_measured_while_wrapped_are_redrawn(self, box, radius):
        x = wrapped(box, "molecules")
        path = save("md.pdb", box, x)
        layered(box, path, "--radius-freeze", radius, out="right.pdb")
        layered(box, save("bare.pdb", box, x, False), "--radius-freeze", radius, out="wrong.pdb")
        assert list(b_factors("wrong.pdb")) != list(b_factors("right.pdb"))
        record = Path(path).read_text().splitlines()[0]
        write_lines("old.pdb", [record, Path("wrong.pdb").read_text()])
        write_xyz("md.xyz", box.symbols, x)
        for words in (["old.pdb"], ["md.xyz", "--ref-pdb", "old.pdb"]):
            assert "changed layer" in as_computed(box, *words)[1][0]
            mlmm("oniom-import", "-i", "a.inp")
            assert list(b_factors("a_layered.pdb")) == list(b_factors("right.pdb"))
            assert_whole(box, xyz_positions("a.xyz"))

    def test_layers_by_hand_stay(self, box):
        path = save("md.pdb", box, wrapped(box, "molecules"))
        values = [0 if i in box.qm else 10 if i % 7 else 20 for i in range(len(box.x))]
        lines = [f"{s[:60]}{b:6.2f}" for s, b in zip(atom_lines(path), values, strict=True)]
        as_computed(box, write_lines("hand.pdb", [Path(path).read_text().splitlines()[0], *lines]))
        mlmm("oniom-import", "-i", "a.inp")
        assert list(b_factors("a_layered.pdb")) == values

    def test_nothing_hops_between_commands(self, box):
        path = save("md.pdb", box, wrapped(box, "atoms"))
        words = [*box.args, "--movable-cutoff", 3]
        first = summary_of("opt", "-i", path, *words, "--thresh", "gau_loose", out="opt")
        result = ["-i", "opt/final_geometry.xyz", "--ref-pdb", path]
        assert summary_of("sp", *result, *words)["energy_au"] == pytest.approx(
            first["energy_hartree"], abs=1e-7
        )
        x, said = as_computed(box, "opt/final_geometry.pdb")
        assert said == [] and x == pytest.approx(pdb_positions("opt/final_geometry.pdb"), abs=1e-6)

    def test_the_ends_of_a_path_take_the_same_images(self, box):
        ends = [save("r.pdb", box, wrapped(box, "atoms"))]
        box = SimpleNamespace(**vars(box) | {"x": box.x.copy()})
        box.x[box.qm[-1]] += [0.3, 0.3, 0]  # which brings other images of some waters nearest
        ends.append(save("p.pdb", box, wrapped(box, "diffused")))
        words = [*box.args, "--movable-cutoff", 0, "--no-preopt", "--max-nodes", 2]
        said = mlmm("path-opt", "-i", *ends, *words, "--max-cycles", 30, "--no-climb").stderr
        assert said.count("made whole") == 1 and "frozen atoms of structure" not in said
        assert '"bonds_broken": 0' in mlmm("bond-summary", ends[0], box.pdb, "--json").stdout

    def test_extract_and_check(self, box):
        path = save("md.pdb", box, wrapped(box, "atoms"))
        pockets = []
        for source in (box.pdb, path):
            mlmm("extract", "-i", source, "-c", "SER", "-r", 4, "-o", f"p{len(pockets)}.pdb")
            pockets.append(pdb_positions(f"p{len(pockets)}.pdb"))
        assert pockets[1] - pockets[1][0] == pytest.approx(pockets[0] - pockets[0][0], abs=0.003)
        mlmm("extract", "-i", path, "-c", "p1.pdb", "-r", 0)  # which is found by its positions
        summary = utility("check", "-i", path, *box.args, "--no-measure")
        assert summary["faults"] == [] and len(notices(summary)) == 1

    @pytest.mark.once
    def test_a_topology_is_built_for_whole_molecules(self, box):
        path = save("md.pdb", box, wrapped(box, "atoms"))
        summary = utility("mm-parm", "-i", path, "-o", "built")
        assert summary["n_atoms"] == len(box.x) and len(summary["warnings"]) <= 2
        assert_whole(box, layered(box, "built.pdb")[0])

    @pytest.mark.once
    def test_mmcif(self, box):
        structure = gemmi.read_structure(str(save("md.pdb", box, wrapped(box, "atoms"))))
        structure.make_mmcif_document().write_file("md.cif")
        mlmm("define-layer", "-i", "md.cif", *box.region, "-o", "layered.cif")
        assert gemmi.read_structure("layered.cif").cell.approx(box.cell, 1e-3)
        x, said = layered(box, "layered.cif")
        assert said == []
        assert_whole(box, x)

    def test_a_wrapped_file_without_its_box_is_refused(self, box):
        x = box.x.copy()
        assert as_computed(box, save("whole.pdb", box, x, False))[0] == pytest.approx(x, abs=1e-6)
        x[box.molecules[1]] += box.axes[0]
        words = ["-i", save("md.pdb", box, x, False), *box.args]
        assert "does not give the box" in refusal("sp", *words)

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            ("P 1           1", "P 21 21 21    4"),
            ("P 1           1", "P 1           2"),
            ("CRYST1", "EXPDTA    X-RAY DIFFRACTION\nCRYST1"),
            ("CRYST1", "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1 1\nREMARK"),
            ("CRYST1", "CRYST1   12.000   12.000   12.000  90.00  90.00  90.00 P 1 1\nREMARK"),
        ],
    )
    def test_what_is_no_simulation_box_moves_nothing(self, box, old, new):
        path = Path(save("entry.pdb", box, wrapped(box, "molecules")))
        path.write_text(path.read_text().replace(old, new))
        x, said = layered(box, path)
        assert said == [] and (x == pdb_positions(path)).all()

    def test_a_droplet_stays_one_though_its_qm_region_is_at_the_edge(self, box):
        x = box.x - box.x.mean(axis=0)
        kept = [m for m in box.molecules if np.linalg.norm(x[m], axis=1).min() < 8]
        lines = Path(save("all.pdb", box, x)).read_text().replace("\nTER", "").splitlines()
        write_lines("droplet.pdb", [lines[0], *(lines[i + 1] for m in kept for i in m)])
        edge = np.linalg.norm(pdb_positions("droplet.pdb"), axis=1).argmax() + 1
        mlmm("define-layer", "-i", "droplet.pdb", "--model-indices", edge, "-o", "out.pdb")
        assert (pdb_positions("out.pdb") == pdb_positions("droplet.pdb")).all()


@needs_shared
@pytest.mark.parametrize("entry", ["1GDU", "5QK8"])
def test_a_triclinic_crystal_stays_even_without_its_header_and_b_factors(entry):
    lines = (DATA / f"pdb/{entry}.pdb").read_text().splitlines()
    write_lines("bare.pdb", [s[:54] for s in lines if s.startswith(("CRYST1", "ATOM", "HETATM"))])
    mlmm("define-layer", "-i", "bare.pdb", "--model-indices", "1-5", "-o", "out.pdb")
    assert (pdb_positions("out.pdb") == pdb_positions("bare.pdb")).all()


@needs_shared
def test_a_trimer_with_one_chain_a_box_away():
    folder = SHARED / "faults/wrapped"
    results = []
    for name in ("layered.pdb", "unwrapped_layered.pdb"):
        given = ["-i", folder / name]
        summary = summary_of("sp", *given, "--parm", folder / "box.parm7", "-q", -2)
        mlmm("extract", *given, "-c", "CHO", "-o", f"pocket_{name}")
        mlmm("define-layer", *given, "--model-indices", "3741-3764", "-o", name)
        texts = [Path(path).read_text() for path in (f"pocket_{name}", name)]
        numbers = np.append(np.load("out/forces.npy"), summary["energy_au"])
        results.append((texts, summary["n_freeze_atoms"], numbers))
    assert results[0][:2] == results[1][:2]
    assert results[0][2] == pytest.approx(results[1][2], abs=1e-8)
