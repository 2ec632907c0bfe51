import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from http_client import Endpoint
from support import BIN, BUILD, DATA, PATIENCE, PROJECT, Server, atom_lines, mlmm, need, write_xyz

sys.path.insert(0, str(BUILD / "share/retort/python"))
# A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would wait for good.
signal.signal(signal.SIGINT, signal.default_int_handler)

PEPTIDE = """
source leaprc.protein.ff19SB
source leaprc.water.tip3p
p = sequence {ACE SER ALA ASP GLY NME}
impose p {2 3 4 5} {{"N" "CA" "C" "N" 140} {"C" "N" "CA" "C" -75}}
solvateshell p TIP3PBOX 4.0
saveamberparm p p.parm7 p.rst7
savepdb p p.pdb
quit
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("markexpr") != "long":
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]
    for item in items:
        if "SANITIZED" in item.function.__code__.co_names:
            item.add_marker("twice")


@pytest.fixture(autouse=True)
def _in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RETORT_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.delenv("MLMM_BACKEND", raising=False)
    # One thread unless asked, because the tests themselves fill the cores.
    monkeypatch.setenv("OMP_NUM_THREADS", os.environ.get("RETORT_TEST_THREADS") or "1")


@pytest.fixture
def serve(tmp_path):
    """Starts servers, and requires each to leave cleanly (so also without a sanitizer's report)."""
    servers = []

    def start(*args, **options):
        servers.append(Server(tmp_path, *args, **options))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.poll() is None:
            assert server.close() == 0, server.log.read_text()[-3000:]


@pytest.fixture
def listen():
    endpoints = []

    def start(*words, **options):
        endpoints.append(Endpoint(*words, **options))
        return endpoints[-1]

    yield start
    for endpoint in endpoints:
        endpoint.process.terminate()
        log = endpoint.process.communicate(timeout=PATIENCE)[1]
        assert endpoint.process.returncode == 0, log[-3000:]


@pytest.fixture(scope="session")
def with_shared():
    if not DATA.is_dir():
        pytest.skip("There is no reference data in ../shared/data")


@pytest.fixture(scope="session")
def with_root():
    need(importlib.util.find_spec("ROOT"), "ROOT")


@pytest.fixture(scope="module")
def root(with_root, tmp_path_factory):
    """A server whose ROOT session a module's tests share, for starting one takes seconds."""
    server = Server(tmp_path_factory.mktemp("root"))
    yield server
    assert server.close() == 0, server.log.read_text()[-3000:]


@pytest.fixture(scope="session")
def node_clients():
    directory = PROJECT / "tests" / "clients"
    need(shutil.which("node") and (directory / "node_modules").is_dir(), "The TypeScript SDK")
    return directory


@pytest.fixture
def water():
    return Path(write_xyz("water.xyz", "OHH", [(0, 0, 0), (0.99, 0, 0), (-0.2, 0.9, 0)])).resolve()


@pytest.fixture(scope="session")
def peptide(tmp_path_factory):
    """A capped ff19SB tetrapeptide in a shell of water. The serine's side chain is ML."""
    need(shutil.which("tleap"), "AmberTools")
    directory = tmp_path_factory.mktemp("peptide")
    (directory / "leap.in").write_text(PEPTIDE)
    subprocess.run(["tleap", "-f", "leap.in"], cwd=directory, check=True, capture_output=True)
    plain, layered, parm = directory / "p.pdb", directory / "layered.pdb", directory / "p.parm7"
    names = [line[12:20].split() for line in atom_lines(plain)]
    first, last = names.index(["CB", "SER"]) + 1, names.index(["HG", "SER"]) + 1
    indices = f"{first}-{last}"
    mlmm(
        "define-layer", "-i", plain, "-o", layered, "--model-indices", indices, "--radius-freeze", 4
    )
    return SimpleNamespace(
        plain=plain,
        pdb=layered,
        parm=parm,
        restart=directory / "p.rst7",
        indices=indices,
        model=list(range(first - 1, last)),
        host=names.index(["CA", "SER"]),
        args=["-i", layered, "--parm", parm, "-q", 0],
    )


@pytest.fixture
def impostor(serve, tmp_path):
    """A copy of the server whose sibling `mlmm` is a shell script. Its $4 is the out_dir."""

    def start(script, *words, env=None, **options):
        if not (tmp_path / "bin").exists():
            (tmp_path / "bin").mkdir()
            for name in ("mlmm-mcp", "retort"):
                shutil.copy(BIN / name, tmp_path / "bin")
        if script is not None:
            (tmp_path / "bin/mlmm").write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / "bin/mlmm").chmod(0o755)
        env = {"PATH": f"{BIN}:/usr/bin:/bin"} | (env or {})
        return serve(command=[tmp_path / "bin/mlmm-mcp", *words], env=env, **options)

    return start
