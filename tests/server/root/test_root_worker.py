"""The worker's life and death."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import BIN, BUILD, eventually, is_alive

pytestmark = pytest.mark.usefixtures("with_root")


def test_without_rollback_a_dead_worker_is_reported_and_replaced(serve):
    server = serve(command=[BIN / "root_mcp_server", "--no-rollback"])
    result = server.python("import time; kept = 1; time.sleep(99)", timeout_seconds=0.2)
    assert (result["error_type"], result["state"]) == ("Timeout", "kept")
    assert server.python("kept")["value"] == "1" and len(server.descendants()) == 2
    result = server.cpp('printf("last words"); *(int*)0 = 1;')
    assert (result["error_type"], result["state"]) == ("Crash", "lost")
    assert "SIGSEGV" in result["error"] and result["stdout"] == "last words"
    assert server.python("kept")["error_type"] == "NameError"


def test_a_loss_that_nobody_saw_is_told_with_the_next_cell(serve):
    server = serve()
    server.python("1")
    os.killpg(server.children()[0], signal.SIGKILL)
    eventually(lambda: not server.children())
    result = server.call("root_session", action="wait")
    assert result["ok"] and result["state"] == "lost" and "SIGKILL" in result["messages"][0]["text"]
    assert "state" not in server.call("root_session", action="wait")


@pytest.mark.once
def test_no_standby_outlives_its_server(serve):
    server = serve()
    server.python("import subprocess; subprocess.Popen(['sleep', '1000'])")
    server.start_call("root_cpp", code='printf("asleep\\n"); for (;;) sleep(1);')
    server.wait_for_progress("asleep")
    pids = server.descendants()
    assert len(pids) >= 4  # the keeper, the worker, its standby and its child
    server.process.kill()
    server.process.wait()
    eventually(lambda: not any(map(is_alive, pids)))


@pytest.mark.once
def test_open_files_are_closed_properly_at_the_end(serve):
    server = serve(command=[BIN / "root_mcp_server", "--no-rollback"])
    assert server.cpp(
        'auto f = TFile::Open("kept.root", "RECREATE"); TNamed("key", "value").Write();'
    )["ok"]
    assert server.close() == 0
    result = serve().python("ROOT.TFile.Open('kept.root').Get('key').GetTitle()")
    assert (result["value"], result["messages"]) == ("'value'", [])


@pytest.mark.once
def test_a_log_that_nobody_reads_does_not_block(serve):
    server = serve(stderr=subprocess.PIPE)
    assert all(server.python("print('x' * 5000)")["ok"] for _ in range(30))


def own_python(options):
    """Stands in for the Python of a user's own ROOT."""
    path = Path("own/python3").resolve()
    path.parent.mkdir()
    path.write_text(
        f"#!/bin/sh\nWHOSE=mine PATH={Path(sys.executable).parent}:/usr/bin "
        f'exec {sys.executable} {options} "$@"\n'
    )
    path.chmod(0o755)
    return path


@pytest.mark.once
@pytest.mark.parametrize("way", ["flag", "variable", "thisroot"])
def test_the_users_own_root(serve, way):
    python = own_python("")
    options = {
        "flag": {"command": [BIN / "root_mcp_server", "--root-python", python]},
        "variable": {"env": {"RETORT_ROOT_PYTHON": str(python)}},
        "thisroot": {"env": {"ROOTSYS": sys.prefix, "PATH": str(python.parent)}},
    }
    assert serve(**options[way]).python("import os; os.environ['WHOSE']")["value"] == "'mine'"


def test_missing_root_says_how_to_get_it(serve):
    for python, reason in [
        (own_python("-S"), "No module named 'ROOT'"),
        ("/no/python", "/no/python"),
    ]:
        server = serve(env={"RETORT_ROOT_PYTHON": str(python)})
        for _ in range(2):
            result = server.python("1")
            assert result["error_type"] == "RootUnavailable"
            assert reason in result["error"] and "root.cern/install" in result["error"]


@pytest.mark.once
def test_the_module_that_old_configurations_name(serve):
    python = Path("bin/python3").absolute()
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    path = {"PYTHONPATH": str(BUILD / "share/retort/workers/launcher")}
    server = serve(
        command=[python, "-m", "root_mcp_server.cli"],
        env=path | {"PATH": str(Path(sys.executable).parent)},
    )
    assert server.greeting["result"]["serverInfo"]["name"] == "root_mcp_server"
    assert server.python("import sys; sys.executable")["value"] == repr(str(python))
