"""Any frame of a trajectory is a structure."""

import importlib.util

import numpy as np
import pytest
from amber import sequence
from support import mlmm, need, pdb_positions, refusal, write_lines


@pytest.fixture
def moving():
    built = sequence("ACE ALA NME")
    built.frames = [pdb_positions(built.pdb) * (1 + 0.01 * i) + i for i in range(4)]
    return built


def frame_of(path, built, *words):
    mlmm(
        "define-layer",
        "-i",
        path,
        "--parm",
        built.parm,
        "--model",
        "ALA sidechain",
        "-o",
        "f.pdb",
        *words,
    )
    return pdb_positions("f.pdb")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["nc", "dcd", "xtc", "trr"])
def test_binary_trajectories(moving, suffix):
    need(importlib.util.find_spec("MDAnalysis"), "MDAnalysis")
    import MDAnalysis

    universe = MDAnalysis.Universe(
        str(moving.parm), np.array(moving.frames), dimensions=[60, 60, 60, 90, 90, 90]
    )
    universe.atoms.write(path := f"t.{suffix}", frames="all")
    assert frame_of(path, moving, "--frame", 3) == pytest.approx(moving.frames[2], abs=0.007)
    assert frame_of(path, moving, "--frame", -1) == pytest.approx(moving.frames[3], abs=0.007)
    assert "4" in refusal("sp", "-i", path, "--parm", moving.parm, "--frame", 5, code=(1, 2))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("box", [[], ["  40.000  40.000  40.000"]])
def test_mdcrd(moving, box, ending):
    lines = ["title"]
    for frame in moving.frames:
        fields = [f"{value:8.3f}" for value in frame.flat]
        lines += ["".join(fields[i : i + 10]) for i in range(0, len(fields), 10)] + box
    path = write_lines("t.crd", [ending.join(lines)])
    assert frame_of(path, moving, "--frame", 2) == pytest.approx(moving.frames[1], abs=0.002)
