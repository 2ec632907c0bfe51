"""path-opt and path-search."""

from pathlib import Path

import numpy as np
import pytest
from molecules import HCN_SADDLE, SHAPES, distance, energies_of, frames_of, molecule, read_json
from scipy.spatial.transform import Rotation
from support import (
    KCAL,
    atom_lines,
    mlmm,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
)


def isomerisation(*words, code=0):
    return summary_of(
        "path-opt",
        "-i",
        molecule("hcn"),
        molecule("hnc"),
        "-q",
        0,
        "--max-nodes",
        10,
        *words,
        code=code,
    )


@pytest.mark.parametrize("mode", ["gsm", "dmf"])
def test_the_top_image_climbs_to_the_saddle(mode):
    summary = isomerisation("--mep-mode", mode)
    energies, frames = (
        energies_of("out/final_geometries_trj.xyz"),
        frames_of("out/final_geometries_trj.xyz")[0],
    )
    assert summary["converged"] and summary["climbed"] and not summary["warnings"]
    assert summary["hei_energy_hartree"] == pytest.approx(HCN_SADDLE, abs=2e-5)
    assert summary["image_energies_hartree"] == pytest.approx(energies) and len(energies) == 12
    assert summary["barrier_kcal"] == pytest.approx((energies.max() - energies[0]) * KCAL)
    assert frames_of("out/hei.xyz")[0][0] == pytest.approx(frames[summary["hei_index"]])
    assert (np.diff(distance(frames, 0, 2) - distance(frames, 1, 2)) > -0.1 * (mode == "dmf")).all()
    assert np.linalg.norm(np.diff(frames, axis=0), axis=2).max() < 0.7


def test_the_options_of_a_path():
    level = isomerisation("--no-climb")
    assert not level["climbed"] and level["hei_energy_hartree"] < HCN_SADDLE + 1e-3
    crowded = isomerisation("--no-climb", "--gsm-param", "energy")
    assert np.mean(crowded["image_energies_hartree"]) > np.mean(level["image_energies_hartree"])
    assert (
        isomerisation("--no-climb", "--thresh-gsm", "gau_tight")["n_gradient_calls"]
        > level["n_gradient_calls"]
    )
    loose, tight = (isomerisation("--mep-mode", "dmf", "--thresh-dmf", v) for v in ("loose", 0.01))
    assert loose["n_gradient_calls"] < tight["n_gradient_calls"]
    held, free = isomerisation("--no-preopt"), isomerisation("--no-preopt", "--no-fix-ends")
    assert held["product_energy_hartree"] > free["product_energy_hartree"] + 1e-6
    assert free["product_energy_hartree"] == pytest.approx(
        level["product_energy_hartree"], abs=1e-5
    )
    cut = isomerisation("--max-cycles", 2, "--dump", code=4)
    assert (cut["status"], cut["n_images"]) == ("not_converged", 12) and "did not converge" in cut[
        "warnings"
    ][0]
    assert len(energies_of("out/path_cycles_trj.xyz")) == 4 + 12


def test_the_ends_are_superposed():
    symbols, positions = SHAPES["hydroxymethylene"]
    turned = write_xyz("turned.xyz", symbols, Rotation.random(rng=1).apply(positions) + 7)
    barriers = [
        summary_of("path-opt", "-i", molecule("formaldehyde"), product, "-q", 0, "--max-nodes", 8)[
            "barrier_kcal"
        ]
        for product in (molecule("hydroxymethylene"), turned)
    ]
    assert barriers[0] == pytest.approx(barriers[1], abs=0.02)
    assert (
        np.linalg.norm(np.diff(frames_of("out/final_geometries_trj.xyz")[0], axis=0), axis=2).max()
        < 0.7
    )


@pytest.mark.parametrize("mode", ["gsm", "dmf"])
@pytest.mark.parametrize(
    ("start", "end", "barrier"), [("hcn", "hnc", 73.2), ("formaldehyde", "hydroxymethylene", 92.0)]
)
def test_no_two_images_fall_together(mode, start, end, barrier):
    generator = np.random.default_rng(1)
    ends = [
        write_xyz(f"{name}.xyz", SHAPES[name][0], generator.normal(SHAPES[name][1], 0.003))
        for name in (start, end)
    ]
    summary = summary_of("path-opt", "-i", *ends, "-q", 0, "--mep-mode", mode)
    assert summary["converged"] and summary["barrier_kcal"] == pytest.approx(barrier, abs=0.1)
    steps = np.diff(frames_of("out/final_geometries_trj.xyz")[0], axis=0)
    assert np.linalg.norm(steps, axis=(1, 2)).min() > 0.003


def test_mirror_images_have_a_path():
    symbols, positions = SHAPES["ammonia"]
    mirrored = write_xyz("mirrored.xyz", symbols, np.array(positions) * (1, 1, -1))
    summary = summary_of("path-opt", "-i", molecule("ammonia"), mirrored, "-q", 0, "--max-nodes", 7)
    heights = [np.linalg.det(x[1:] - x[0]) for x in frames_of("out/final_geometries_trj.xyz")[0]]
    assert (np.diff(heights) * heights[0] < 0).all()  # mirror images have the same distances
    flat = summary_of("opt", "-i", molecule("flat_ammonia"), "-q", 0)
    assert summary["converged"] and summary["hei_energy_hartree"] == pytest.approx(
        flat["energy_hartree"], abs=1e-5
    )


def test_ends_that_do_not_belong_together(peptide):
    hcn = molecule("hcn")
    assert "has 3 atoms" in refusal("path-opt", "-i", hcn, molecule("ammonia"), "-q", 0)
    swapped = write_xyz("swapped.xyz", "NCH", SHAPES["hnc"][1])
    assert "atom 1 is C" in refusal("path-opt", "-i", hcn, swapped, "-q", 0)
    for command in "path-opt", "path-search":
        assert "the same structure" in refusal(command, "-i", hcn, hcn, "-q", 0)
        assert "two structures" in refusal(command, "-i", hcn, "-q", 0, code=2)
    lines = atom_lines(peptide.pdb)
    water = [i for i, line in enumerate(lines) if "WAT" in line][:3]
    write_lines(
        "other.pdb", [s[:60] + "  0.00" + s[66:] if i in water else s for i, s in enumerate(lines)]
    )
    line = refusal("path-opt", *peptide.args, "-i", "other.pdb")
    assert "QM regions differ" in line and f"atom {water[0] + 1} " in line


def search(*words):
    mlmm("path-search", "-q", 0, "--max-nodes", 12, "-o", "out", "-i", *words)
    summary = read_json("out/summary.json")
    return summary, [s for s in summary["segments"] if s["bond_changes"]]


@pytest.mark.parametrize("refine", ["peak", pytest.param("minima", marks=pytest.mark.once)])
def test_path_search_discovers_the_intermediate(refine):
    """Cyanamide's hydrogens cross to its other nitrogen one by one, through carbodiimide."""
    ends = molecule("cyanamide"), molecule("turned_cyanamide")
    summary, steps = search(*ends, "--refine-mode", refine)
    diagram = summary["energy_diagrams"][0]
    assert summary["status"] == "success" and diagram["labels"] == ["R", "TS1", "IM1", "TS2", "P"]
    assert [s["bond_changes"].count("-->") for s in steps] == [2, 2]
    assert diagram["energies_kcal"] == pytest.approx(diagram["energies_kcal"][::-1], abs=0.05)
    assert len(energies_of("out/mep_trj.xyz")) == summary["n_images"]
    for step in steps:
        top = summary_of("tsopt", "-i", f"out/hei_{step['tag']}.xyz", "-q", 0, out="top")
        assert top["status"] == "converged"
        assert top["energy_hartree"] == pytest.approx(diagram["energies_au"][1], abs=5e-5)
    assert not Path("out/result.json").exists() and "Segment" in Path("out/summary.log").read_text()
    assert search(*ends, "--max-depth", 0)[0]["n_segments"] == 1


def test_path_search_passes_through_given_intermediates():
    summary, steps = search(
        *map(molecule, ["formaldehyde", "hydroxymethylene", "monoxide_and_hydrogen"])
    )
    assert summary["energy_diagrams"][0]["energies_kcal"][1:3] == pytest.approx(
        [92.0, 51.75], abs=0.1
    )
    assert "O2-H3" in steps[0]["bond_changes"] and "H3-H4" in steps[-1]["bond_changes"]


@pytest.mark.parametrize(("mode", "cycles", "idle"), [("gsm", 2, "dmf"), ("dmf", 3, "gsm")])
def test_each_method_has_a_limit_of_cycles_of_its_own(mode, cycles, idle):
    words = ["-i", molecule("hcn"), molecule("hnc"), "-q", 0, "--mep-mode", mode, "--max-nodes", 4]
    words += ["--max-cycles-gsm", 2, "--max-cycles-dmf", 3, "--max-cycles", 50]
    summary = summary_of("path-opt", *words, code=4)
    assert summary["n_cycles"] == cycles
    assert f"--max-cycles-{idle} has no effect with --mep-mode {mode}" in summary["warnings"]
