"""What a cluster's login leaves in the environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BIN, mlmm, refusal, write_xyz


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_large_region_needs_no_large_stack(threads):
    places = [
        (9 * (i % 6) + d, 9 * (i // 6 % 6), 9 * (i // 36)) for i in range(150) for d in (0, 1)
    ]
    words = ["sp", "-i", write_xyz("h.xyz", "H" * 300, places), "-q", "0"]
    command = ["prlimit", f"--stack={1 << 19}", BIN / "mlmm", *words]  # less than one matrix
    subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": threads}, check=True)


@pytest.fixture
def foreign_python():
    """As a CVMFS view sets them, with a module of the user's own besides."""
    Path("view").mkdir()
    for name in ("numpy", "sitecustomize", "json"):
        Path(f"view/{name}.py").write_text("import os; os._exit(9)")
    Path("view/my_own.py").write_text("from ase.calculators.lj import LennardJones")
    return dict.fromkeys(["PYTHONHOME", "PYTHONPATH"], str(Path("view").resolve()))


def test_a_foreign_python_does_not_reach_the_workers(foreign_python, water):
    Path("c.py").write_text("import my_own\ndef get_calculator(): return my_own.LennardJones()")
    mlmm("sp", "-i", water, "-q", 0, "--calc-file", "c.py", env=foreign_python)
    chosen = ["--calc-file", "c.py", "--backend-python", sys.executable]
    mlmm("sp", "-i", water, "-q", 0, *chosen, env=foreign_python, code=1)


@pytest.mark.usefixtures("with_root")
def test_nor_does_it_reach_retorts_own_root(foreign_python, serve):
    assert serve(env=foreign_python).python("import numpy, my_own; 6 * 7")["value"] == "42"


def amber_home(tleap):
    home = Path("amber").resolve()
    (home / "bin").mkdir(parents=True)
    (home / "dat/leap/cmd").mkdir(parents=True)
    (home / "bin/tleap").write_text(f"#!/bin/sh\n{tleap}\n")
    (home / "bin/tleap").chmod(0o755)
    return home


def test_an_amberhome_that_is_too_old_is_passed_over(peptide):
    said = mlmm("mm-parm", "-i", peptide.pdb, env={"AMBERHOME": str(amber_home("exit 1"))}).stderr
    assert "AMBERHOME" in said and "too old" in said and Path("layered.parm7").exists()


def test_a_force_field_that_amberhome_lacks_is_named(peptide, monkeypatch):
    home = amber_home(f'exec "{shutil.which("teLeap")}" "$@"')  # with no place to look in
    (home / "dat/leap/cmd/leaprc.DNA.OL21").touch()
    monkeypatch.setenv("AMBERHOME", str(home))
    assert f"{home} have no force field leaprc." in refusal("mm-parm", "-i", peptide.pdb)
