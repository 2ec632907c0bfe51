"""One calculation in several processes, and a grid that is resumed."""

from pathlib import Path

import numpy as np
import pytest
from support import mlmm, refusal, summary_of

AXES = "[(1,2,0.85,1.25),(1,3,0.8,1.1)"
GRIDS = {"scan2d": AXES + "]", "scan3d": AXES + ",(2,3,1.45,1.6)]"}

DIFFERENCES = ["--hessian-calc-mode", "FiniteDifference"]


def grid_files(out):
    return {
        p.name: p.read_bytes() for p in [*Path(out, "grid").iterdir(), Path(out, "surface.csv")]
    }


@pytest.mark.parametrize("command", GRIDS)
def test_a_grid_has_the_same_bits_however_its_work_is_divided(water, command):
    words = ["-i", water, "-q", 0, "-s", GRIDS[command], "--dump"]
    whole = summary_of(command, *words, out="whole")
    for task in (1, 2, 3):
        mlmm(command, "-o", "shared", "--out-json", *words, "--share", f"{task}/3")
    assert not Path("shared/summary.json").exists()
    merged = summary_of(command, *words, "--merge", out="shared")
    assert grid_files("shared") == grid_files("whole") and merged["warnings"] == whole["warnings"]
    assert merged["merged"]["n_tasks"] == 3
    assert merged["n_gradient_calls"] < whole["n_gradient_calls"] / 3

    for path in sorted(Path("shared/checkpoint").glob("point-*"))[:2]:
        path.unlink()
    resumed = summary_of(command, *words, "--resume", out="shared")
    assert grid_files("shared") == grid_files("whole")
    assert merged["n_gradient_calls"] <= resumed["n_gradient_calls"] < whole["n_gradient_calls"]


def test_a_hessian_is_merged_from_the_tasks_that_finished(peptide):
    words = [*peptide.args, "--active-dof-mode", "ml-only"]
    whole = summary_of("freq", *words, *DIFFERENCES, "--dump-hess", "whole.npz", out="whole")
    for task in (1, 2, 3, 4, 5, 6):  # more tasks than atoms
        mlmm("freq", "-o", "out", "--out-json", *words, "--share", f"{task}/6")
    merged = summary_of("freq", *words, "--merge", "--dump-hess", "merged.npz")
    assert (merged["n_hessian_gradient_calls"], whole["n_hessian_gradient_calls"]) == (0, 30)
    next(Path("out/parts/6/checkpoint").glob("hessian-rows-*")).unlink()
    mended = summary_of("freq", *words, "--merge", "--no-resume", "--dump-hess", "mended.npz")
    assert mended["n_hessian_gradient_calls"] == 6
    for name in ("merged.npz", "mended.npz"):
        assert np.load(name)["hessian"] == pytest.approx(np.load("whole.npz")["hessian"], abs=1e-5)


def test_an_embedded_hessian_keeps_its_block_with_the_environment(peptide):
    words = [*peptide.args, "--embedcharge", "--hess-cutoff", 3, "--max-write", 0]
    summary_of("freq", *words, *DIFFERENCES, "--dump-hess", "whole.npz", out="whole")
    for task in (1, 2):
        mlmm("freq", "-o", "out", *words, "--share", f"{task}/2")
    merged = summary_of("freq", *words, "--merge", "--dump-hess", "merged.npz")
    # What is left for the merge is the response to the environment, at a gradient a core atom.
    assert 0 < merged["n_hessian_gradient_calls"] <= len(peptide.model) + 2
    spread, whole = (np.load(name)["hessian"] for name in ("merged.npz", "whole.npz"))
    assert spread == pytest.approx(whole, abs=1e-5)


def test_the_work_of_another_calculation_is_not_merged(water):
    mlmm("freq", "-o", "out", "-i", water, "-q", 0, "-b", "gfn1", "--share", "1/1")
    merged = summary_of("freq", "-i", water, "-q", 0, "--merge")
    assert merged["n_hessian_gradient_calls"] == 1 and "no task" in merged["warnings"][0]


@pytest.mark.parametrize("words", [["0/2"], ["3/2"], ["1"], ["1/x"], ["1/2", "--merge"]])
def test_bad_shares_are_refused(water, words):
    assert "--share" in refusal("freq", "-i", water, "-q", 0, "--share", *words, code=2)
