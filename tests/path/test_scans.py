"""scan, scan2d and scan3d."""

import csv
from pathlib import Path

import numpy as np
import pytest
from amber import utility
from molecules import distance, energies_of, frames_of, molecule, read_json
from support import (
    KCAL,
    mlmm,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
    xyz_positions,
)


def rows_of(path):
    with Path(path).open() as file:
        return [row for row in csv.DictReader(file) if row["i"] != "-1"]


def test_stages_follow_each_other_and_report_the_unbiased_energy(water):
    summary = summary_of(
        "scan",
        "-i",
        water,
        "-q",
        0,
        "-s",
        "[(1,2,1.29)]",
        "[(1,2,1.0),(1,3,1.2)]",
        "--max-step-size",
        0.1,
    )
    first, second = summary["stages"]
    frames = frames_of("out/scan_trj.xyz")[0]
    assert (first["n_steps"], second["n_steps"], len(frames)) == (3, 3, 7)
    assert distance(frames[:4], 0, 1) == pytest.approx([0.99, 1.09, 1.19, 1.29], abs=0.02)
    assert distance(frames[-1], 0, 2) == pytest.approx(1.2, abs=0.02)
    point = summary_of("sp", "-i", "out/stage_02/result.xyz", "-q", 0, out="sp")
    assert point["energy_au"] == pytest.approx(second["final_energy_hartree"], abs=1e-8)
    assert first["bond_changes"]["changed"] and "O1-H2" in first["bond_changes"]["summary"]


def test_a_scan_both_ways_runs_from_start_to_end(water):
    summary = summary_of(
        "scan",
        "-i",
        water,
        "-q",
        0,
        "-s",
        "[(0,1,0.8,1.3)]",
        "--zero-based",
        "--preopt",
        "--max-step-size",
        0.1,
    )
    lengths = distance(frames_of("out/scan_trj.xyz")[0], 0, 1)
    assert summary["n_stages"] == 2 and (np.diff(lengths) > 0).all()
    assert lengths[[0, -1]] == pytest.approx([0.8, 1.3], abs=0.04)
    assert energies_of("out/scan_trj.xyz").min() == pytest.approx(
        energies_of("out/preopt/result.xyz")[0]
    )


def test_selectors_spec_files_and_a_free_end(peptide):
    hydrogen, oxygen = peptide.model[-1], peptide.model[-2]
    spec = write_lines("spec.yaml", ["stages:", "  - [['SER,2,OG', 'HG SER 2', 1.15]]"])
    summary = summary_of("scan", *peptide.args, "-s", spec, "--endopt")
    assert summary["stages"][0]["pairs_1based"] == [[oxygen + 1, hydrogen + 1]]
    assert distance(pdb_positions("out/stage_01/result.pdb"), oxygen, hydrogen) < 1.0
    assert (
        "goes to 1.150" in mlmm("scan", *peptide.args, "-s", spec, "--dry-run", "-o", "none").stdout
    )
    assert not Path("none").exists()


def test_points_that_do_not_converge_are_named(water):
    summary = summary_of(
        "scan", "-i", water, "-q", 0, "-s", "[(1,2,1.3)]", "--relax-max-cycles", 1, code=4
    )
    assert not summary["stages"][0]["converged"] and any(
        "converge" in w for w in summary["warnings"]
    )


@pytest.mark.parametrize(
    "text", ["[(1,1,1.0)]", "[(1,2)]", "[(1,9,1.0)]", "[(1,2,1),(2,1,2)]", "[]", "[(1,2,1e6)]"]
)
def test_bad_scan_lists(water, text):
    refusal("scan", "-i", water, "-q", 0, "-s", text, code=2)


def test_a_grid_holds_restrained_minima_whatever_the_threads(water):
    words = ["-i", water, "-q", 0, "-s", "[(1,2,0.9,1.1),(1,3,0.9,1.2)]", "--max-step-size", 0.1]
    for threads in "1", "2":
        mlmm("scan2d", *words, "-o", threads, "--out-json", env={"OMP_NUM_THREADS": threads})
    rows, again = rows_of("1/surface.csv"), rows_of("2/surface.csv")
    energies = np.array([float(row["energy_hartree"]) for row in rows])
    assert len(rows) == read_json("1/summary.json")["n_grid_points"] == 12
    assert energies == pytest.approx([float(row["energy_hartree"]) for row in again], abs=1e-8)
    assert [float(row["energy_kcal"]) for row in rows] == pytest.approx(
        (energies - energies.min()) * KCAL, abs=1e-3
    )
    held = summary_of(
        "opt", "-i", water, "-q", 0, "--dist-freeze", "[(1,2,1.1),(1,3,1.2)]", "--thresh", "baker"
    )
    assert energies[-1] == pytest.approx(held["energy_hartree"], abs=2e-6)
    assert distance(xyz_positions("1/grid/point_i110_j120.xyz"), 0, 2) == pytest.approx(
        1.2, abs=0.02
    )
    assert Path("1/scan2d_map.png").read_bytes().startswith(b"\x89PNG")
    assert Path("1/scan2d_landscape.html").exists()


def test_three_axes_and_replotting():
    lists = "[(1,2,1.0,1.1),(1,3,1.0,1.1),(1,4,1.0,1.1)]"
    summary = summary_of(
        "scan3d", "-i", molecule("ammonia"), "-q", 0, "-s", lists, "--baseline", "first"
    )
    rows = rows_of("out/surface.csv")
    by_count = {sum(int(row[k]) for k in "ijk"): float(row["energy_kcal"]) for row in rows}
    assert summary["n_grid_points"] == 8 and by_count[0] == 0
    for row in rows:  # the three bonds are alike
        assert float(row["energy_kcal"]) == pytest.approx(
            by_count[sum(int(row[k]) for k in "ijk")], abs=2e-3
        )
    again = summary_of("scan3d", "--csv", "out/surface.csv", out="again")
    assert again["min_energy_hartree"] == pytest.approx(summary["min_energy_hartree"], abs=1e-9)
    assert Path("again/scan3d_density.html").exists()
    huge = "[(1,2,1,201),(1,3,1,201),(1,4,1,201)]"
    assert "limit" in refusal("scan3d", "-i", "ammonia.xyz", "-q", 0, "-s", huge, code=2)


def test_angles_torsions_and_differences_are_driven():
    peroxide = write_xyz(
        "h2o2.xyz", "HOOH", [(-0.3, 0.9, 0), (0, 0, 0), (1.45, 0, 0), (1.75, -0.3, 0.85)]
    )
    stages = ["[('torsion',1,2,3,4,170)]", "[('angle',1,2,3,115)]", "[('difference',1,2,3,4,0.1)]"]
    summary_of("scan", "-i", peroxide, "-q", 0, "-s", *stages, "--max-dihedral-step-size", 30)
    for stage, (tuples, goal) in enumerate(
        [("(1,2,3,4)", 170), ("(1,2,3)", 115), ("(1,2),(3,4)", 0.1)], 1
    ):
        found = utility(
            "inspect", "-i", f"out/stage_0{stage}/result.xyz", "--measure", f"[{tuples}]"
        )
        first, *second = [each["value"] for each in found["measurements"]]
        assert first - sum(second) == pytest.approx(goal, rel=0.02 if goal > 1 else 0.15)
