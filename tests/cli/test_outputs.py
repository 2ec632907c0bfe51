"""Outputs that are in the way, are special files, or cannot be written."""

import io
import os
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from molecules import molecule, read_json
from support import BIN, eventually, mlmm


def kept():
    root = Path("earlier_runs")
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def written_to_fifo(path, write):
    os.mkfifo(path)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(Path(path).read_bytes)
        write(path)
    assert Path(path).is_fifo()
    return read.result()


def test_a_utility_replaces_only_what_was_named(peptide):
    Path("pocket.pdb").write_text("mine")
    words = ["extract", "-i", shutil.copy(peptide.plain, "."), "-c", "SER"]
    assert "is kept as" in mlmm(*words).stderr
    mlmm(*words)  # which writes the same again
    mlmm(*words, "-r", 5, "-o", "pocket.pdb")
    Path("p_add_elem.pdb").write_text("mine too")
    mlmm("add-elem-info", "-i", "p.pdb", "--overwrite")  # which is about the elements
    assert kept() == {"1/pocket.pdb": b"mine", "2/p_add_elem.pdb": b"mine too"}


def test_mm_parm_keeps_a_topology_that_was_there_and_its_own_input(peptide):
    shutil.copy(peptide.pdb, "x.pdb")
    Path("x.parm7").write_text("mine")
    mlmm("mm-parm", "-i", "x.pdb")
    mlmm("mm-parm", "-i", "x.pdb", "--out-prefix", "x")
    files = kept()
    assert files.pop("1/x.parm7") == b"mine" and set(files) <= {"2/x.pdb"}
    assert peptide.pdb.read_bytes() in (files.get("2/x.pdb"), Path("x.pdb").read_bytes())


def test_outputs_go_through_links_and_fifos_and_keep_their_mode(peptide):
    words = ["add-elem-info", "-i", peptide.plain, "-o"]
    mlmm(*words, "plain.pdb")
    expected = Path("plain.pdb").read_bytes()
    Path("far").mkdir()
    Path("far/step.pdb").symlink_to("target.pdb")
    Path("link.pdb").symlink_to("far/step.pdb")
    for _ in range(2):  # to no file, and then to one
        mlmm(*words, "link.pdb")
        assert Path("link.pdb").is_symlink() and Path("far/target.pdb").read_bytes() == expected
    assert written_to_fifo("fifo.pdb", lambda path: mlmm(*words, path)) == expected
    Path(shutil.copy(peptide.plain, "private.pdb")).chmod(0o600)
    mlmm("add-elem-info", "-i", "private.pdb", "--inplace")
    mlmm("fix-altloc", "-i", "private.pdb", "--inplace", "--force")
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob("private.*")} == {0o600}


def test_a_hessian_goes_through_a_fifo():
    words = ["freq", "-i", molecule("hcn"), "-q", 0, "--dump-hess"]
    data = written_to_fifo("h.npz", lambda path: mlmm(*words, path))
    assert np.load(io.BytesIO(data))["hessian"].shape == (9, 9)


@pytest.mark.once
def test_the_files_of_root_tools_go_through_links_and_fifos_and_keep_their_mode(root):
    root.python("h = ROOT.TH1F('h', '', 2, 0, 2); h.Draw()")
    for suffix, mark, call in [
        ("svg", b"</svg>", {"tool": "root_canvas"}),
        ("py", b"TH1F", {"tool": "root_session", "action": "export"}),
    ]:
        link, target, fifo = (Path(f"{name}.{suffix}").absolute() for name in "abc")
        target.touch(0o600)
        link.symlink_to(target)
        assert root.call(**call, path=str(link))["ok"] and link.is_symlink()
        assert mark in target.read_bytes() and stat.S_IMODE(target.stat().st_mode) == 0o600
        assert mark in written_to_fifo(fifo, lambda p, call=call: root.call(**call, path=str(p)))


def test_an_output_may_be_a_device():
    """A terminal of the test's own, which is a character device."""
    ours, theirs = os.openpty()
    Path("a.csv").symlink_to(os.ttyname(theirs))
    Path("t.xyz").write_text("1\n-1.5\nH 0 0 0\n")
    mlmm("trj2fig", "-i", "t.xyz", "-o", "a.csv")
    assert os.read(ours, 5) == b"frame" and Path("a.csv").is_char_device()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "line",
    [
        "mlmm bond-summary hcn.xyz hnc.xyz --json",
        "mlmm sp -i hcn.xyz -q 0 -o out --out-json",
        "mlmm --help",
        "retort runs",
        "retort completion bash",
    ],
)
def test_a_failed_write_to_standard_output_is_an_error(line):
    molecule("hcn"), molecule("hnc")
    ours, theirs = os.pipe2(os.O_NONBLOCK)
    os.write(theirs, bytes(1 << 20))  # as much as fits
    for redirection in ("", ">&-"):
        command = ["sh", "-c", f'"$0"/{line} {redirection}', BIN]
        done = subprocess.run(command, stdout=theirs, stderr=subprocess.PIPE, check=False)
        assert done.returncode == 1 and b"standard output" in done.stderr
    os.close(ours)
    os.close(theirs)
    assert "sp" not in line.split() or read_json("out/summary.json")["status"] == "ok"


def test_the_temporary_files_of_a_killed_run_are_cleared_but_not_a_living_ones(peptide):
    os.mkfifo("x.parm7")  # where the first run waits, with its scratch directory open
    env = {"TMPDIR": str(Path.cwd())}
    words = ["mm-parm", "-i", peptide.pdb, "--out-prefix"]
    with subprocess.Popen([BIN / "mlmm", *words, "x"], env=os.environ | env) as first:
        try:
            (scratch,) = eventually(lambda: list(Path().glob("retort-scratch-*/system.parm7")))
            mlmm(*words, "y", env=env)
            assert scratch.exists()
        finally:
            first.kill()
    for name in (".retort-AB12CD", ".retort-config"):
        Path(name).touch()
    mlmm(*words, "y", env=env)
    assert [str(path) for path in Path().glob("*retort-*")] == [".retort-config"]
