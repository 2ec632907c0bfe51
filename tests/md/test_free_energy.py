"""Umbrella sampling against exact answers and pymbar, and its work list."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest
from amber import leap
from molecules import molecule, read_json, relaxed
from sampling import (
    KT,
    double_well,
    double_well_energies,
    rotor,
    rotor_barrier,
    rotor_energy,
    table,
    two_steps,
)
from support import mlmm, need, refusal, summary_of

QUICK = ["--window-time-ps", 1, "--target-error", 5, "--replicas", 2]
ONE = ["--replicas", 1]


def profile_of(*words, out="out", code=0):
    return summary_of("pmf", *words, out=out, code=code)


@pytest.mark.once
def test_a_double_well_has_its_exact_barrier():
    summary = profile_of(
        *double_well(), "--window-time-ps", 2, "--replicas", 2, "--target-error", 0.3
    )
    barrier, change = double_well_energies()
    assert summary["status"] == "success" and summary["barrier_error_kcal"] <= 0.3
    assert summary["barrier_kcal"] == pytest.approx(barrier, abs=3 * summary["barrier_error_kcal"])
    assert summary["delta_kcal"] == pytest.approx(change, abs=3 * summary["delta_error_kcal"])


@pytest.mark.once
def test_a_torsion_has_its_exact_profile_and_rate():
    summary = profile_of(*rotor(), "--target-error", 0.04, "--max-time-ps", 1e5)
    assert summary["status"] == "success" and summary["barrier_error_kcal"] <= 0.04
    assert summary["barrier_kcal"] == pytest.approx(rotor_barrier(), abs=0.12)
    barriers = [replica["barrier_kcal"] for replica in summary["replicas"]]
    assert summary["barrier_error_kcal"] >= np.std(barriers, ddof=1) / len(barriers) ** 0.5 - 0.01
    assert len(set(table("out/windows.csv")["replica"])) == len(barriers) >= 5
    eyring = 1.380649e-23 * 300 / 6.62607015e-34 * np.exp(-summary["barrier_kcal"] / KT)
    assert summary["rate_constant_per_s"] == pytest.approx(eyring, rel=0.01)
    points = table("out/profile.csv")
    points = points[(points["coordinate"] > -20) & (points["coordinate"] < 190)]
    assert np.std(points["free_energy_kcal"] - rotor_energy(points["coordinate"])) < 0.07


@pytest.mark.once
def test_the_stated_error_covers_the_truth_as_often_as_it_should():
    runs = [
        profile_of(
            *rotor(),
            "--replicas",
            2,
            "--seed",
            seed,
            "--window-time-ps",
            1,
            "--target-error",
            0.2,
            out=f"seed{seed}",
            code=(0, 4),
        )
        for seed in range(20)
    ]
    scores = np.array(
        [(r["barrier_kcal"] - rotor_barrier()) / r["barrier_error_kcal"] for r in runs]
    )
    assert 0.6 < np.sqrt(np.mean(scores**2)) < 1.45  # which 20 normal deviates meet 99 times in 100


def test_pymbar_gives_the_same_profile():
    need(importlib.util.find_spec("pymbar"), "pymbar")
    import pymbar

    summary = profile_of(*rotor(), *QUICK, "--window-time-ps", 2, code=(0, 4))
    windows, samples = table("out/windows.csv"), table("out/samples.csv")["coordinate"]
    bias = windows["k_kcal"][:, None] / 2 * (samples - windows["centre"][:, None]) ** 2
    free = pymbar.MBAR(bias / KT, windows["n_samples"].astype(int), initialize="BAR").f_k
    weights = 1 / (windows["n_samples"] @ np.exp(free[:, None] - bias / KT))
    points = table("out/profile.csv")
    points = points[(points["coordinate"] > -20) & (points["coordinate"] < 190)]
    width = points["coordinate"][1] - points["coordinate"][0]
    density = np.exp(-(((points["coordinate"][:, None] - samples) / width) ** 2) / 2) @ weights
    assert np.std(points["free_energy_kcal"] + KT * np.log(density)) < 0.02
    beyond = samples > summary["coordinate"]["top"]
    change = -KT * np.log(weights[beyond].sum() / weights[~beyond].sum())
    assert summary["delta_kcal"] == pytest.approx(change, abs=0.005)


def test_windows_have_the_same_bits_on_threads_in_an_array_and_when_resumed():
    words = [*rotor(), *QUICK]
    profile_of(*words, out="whole", code=(0, 4))
    mlmm("pmf", *words, "-o", "threads", env={"OMP_NUM_THREADS": "3"}, code=(0, 4))
    for task in (1, 2):
        mlmm("pmf", "-o", "shared", "--out-json", *words, "--share", f"{task}/2")
    merged = profile_of(*words, "--merge", out="shared", code=(0, 4))
    assert merged["merged"]["n_tasks"] == 2
    for path in [
        *Path("whole/checkpoint").glob("umbrella-*"),
        *sorted(Path("whole/checkpoint").glob("window-*"))[::2],
    ]:
        path.unlink()
    expected = Path("whole/samples.csv").read_text()
    profile_of(*words, "--resume", out="whole", code=(0, 4))
    for out in ("whole", "threads", "shared"):
        assert Path(out, "samples.csv").read_text() == expected, out


def test_a_profile_that_misses_its_target_says_so():
    system = rotor()
    summary = profile_of(*system, *QUICK, "--target-error", 0.01, "--max-time-ps", 10, code=4)
    assert summary["status"] == "partial" and summary["verdict"].startswith("Not verified")
    assert not {check["name"]: check["passed"] for check in summary["checks"]}["error"]
    assert "Not verified" in Path("out/report.html").read_text()
    words = [*QUICK, "--target-error", 0.02, "--max-time-ps", 200]
    longer = profile_of(*system, *words, code=4)
    assert longer["time_ps"] > summary["time_ps"] and "earlier_run" not in longer


def test_a_range_that_cuts_off_a_basin_says_so():
    words = [*rotor()[:-1], "[('torsion',1,2,3,4,30,150)]", *QUICK]
    warnings = profile_of(*words, code=(0, 4))["warnings"]
    assert sum("where the range ends" in warning for warning in warnings) == 2


@pytest.mark.once
def test_the_barrier_of_two_steps_counts_from_a_deep_intermediate():
    summary = profile_of(*two_steps(), *QUICK, *ONE, code=4)
    assert summary["barrier_kcal"] == pytest.approx(13, abs=3)
    assert summary["coordinate"]["top"] == pytest.approx(2.9, abs=0.1)
    failed = [check["detail"] for check in summary["checks"] if not check["passed"]]
    assert any("counts from an intermediate" in detail for detail in failed)


def test_the_wall_does_not_hold_the_ions_that_part():
    pair = leap(
        "source leaprc.water.tip3p\ni = copy Cl-\nset i.1.1 position {3 0 0}\ns = combine {Na+ i}"
    )
    words = ["-i", pair.pdb, "--parm", pair.parm, "-b", "none", "-s", "[('distances',1,1,2,6,8)]"]
    profile_of(*words, *QUICK, code=4)
    windows = table("out/windows.csv")
    slope = windows["k_kcal"] * (windows["centre"] - windows["mean"])
    assert np.mean(slope - 332.06 / windows["mean"] ** 2) == pytest.approx(0, abs=1.5)


@pytest.mark.once
def test_a_profile_starts_from_the_path_of_a_finished_run():
    mlmm("all", "-i", relaxed("hnc"), relaxed("hcn"), "-q", 0, "--tsopt", "-o", "run")
    Path("run").rename("moved")
    summary = profile_of(
        "--from", "moved", *ONE, "--window-time-ps", 2, "--target-error", 1.5, code=(0, 4)
    )
    static = read_json("moved/summary.json")["rate_limiting_step"]["barrier_kcal"]
    assert summary["barrier_kcal"] == pytest.approx(static, abs=5) and summary["n_windows"] < 100
    assert {check["name"]: check["passed"] for check in summary["checks"]}["bonds"]
    assert summary["coordinate"]["label"] == "r(N2\N{EN DASH}H3) − r(C1\N{EN DASH}H3)"


def test_what_names_no_reaction_is_refused():
    assert "no reaction" in refusal("pmf", "-i", molecule("hcn"), "-q", 0, code=2)
    assert "model.json" in refusal("pmf", "--from", ".")
