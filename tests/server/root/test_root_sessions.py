"""root_session, and cells that outlast the caller's wait."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import BIN, DATA, eventually

pytestmark = pytest.mark.usefixtures("with_root")
GATED = "import os, time\nprint('so far')\nwhile not os.path.exists('gate'): time.sleep(0.01)\n"


def manage(server, action, **arguments):
    return server.call("root_session", action=action, **arguments)


def test_names_and_the_limit(serve):
    server = serve(command=[BIN / "root_mcp_server", "--max-sessions", "3"])
    assert manage(server, "new")["session"] == "session-2"
    assert "already" in manage(server, "new", session="default")["error"]
    assert "cannot be the name" in manage(server, "new", session="../x")["error"]
    assert manage(server, "new", session="big", rollback=False)["ok"]
    assert "3 sessions already, which is the limit" in manage(server, "new")["error"]
    assert manage(server, "close", session="session-2")["ok"] and manage(server, "close")["ok"]
    assert "no session 'session-2'" in server.python("1", session="session-2")["error"]
    listing = manage(server, "list")
    assert [(s["session"], s["status"], s["rollback"]) for s in listing["sessions"]] == [
        ("default", "unstarted", True),
        ("big", "unstarted", False),
    ]
    assert listing["max_sessions"] == 3 and not server.children()
    for wrong in [{"action": "x"}, {"action": "export"}, {"action": "list", "path": "a.py"}]:
        assert "; recover: " in server.call("root_session", **wrong)["error"]


def test_sessions_are_independent_and_end_in_good_order(serve):
    server = serve()
    manage(server, "new", session="other")
    opening = "f = ROOT.TFile('kept.root', 'RECREATE'); ROOT.TNamed('key', '').Write()"
    assert server.python(opening, session="other")["ok"]
    busy = server.start_call("root_cpp", code='puts("busy"); for (;;) sleep(1);', session="other")
    queued = server.start_call("root_python", code="1", session="other")
    server.wait_for_progress("busy")
    assert server.python("mine = 1; f")["error_type"] == "NameError"
    row = manage(server, "list")["sessions"][1]
    assert (row["status"], row["n_queued"]) == ("busy", 1)
    assert manage(server, "close", session="other")["ok"] and len(server.children()) == 1
    assert [server.finish_call(call)["state"] for call in (busy, queued)] == ["lost"] * 2
    assert server.call("root_inspect", path="kept.root")["total"] == 1
    assert "messages" not in json.dumps(server.result)
    assert manage(server, "reset")["ok"] and not server.children()
    starting = server.start_call("root_python", code="mine")
    eventually(server.children)
    assert manage(server, "reset")["ok"] and not server.finish_call(starting)["ok"]


def test_a_cell_that_outlasts_the_wait_is_picked_up(root):
    root.python("1")
    first = root.python(GATED + "ROOT.TH1F('late', '', 1, 0, 1).Draw(); 7", wait_seconds=0)
    second = root.python("8", wait_seconds=0)
    assert first["status"] == second["status"] == "running" and first["value"] is None
    eventually(lambda: manage(root, "wait", wait_seconds=0.05)["stdout"] == "so far\n")
    root.cancel(root.start_call("root_session", action="wait"))  # which leaves the cell running
    assert manage(root, "list")["sessions"][0]["unclaimed_cells"] == [first["cell"], second["cell"]]
    (root.log.parent / "gate").touch()
    assert manage(root, "wait", cell=second["cell"])["value"] == "8"
    result = manage(root, "wait")
    assert (result["value"], result["stdout"], result["cell"]) == ("7", "so far\n", first["cell"])
    assert "status" not in result and root.result["content"][1]["type"] == "image"
    assert manage(root, "wait") == {"ok": True}
    assert "no cell" in manage(root, "wait", cell=first["cell"])["error"]
    (root.log.parent / "gate").unlink()


def test_interrupt(root):
    root.python("kept = 1")
    assert manage(root, "interrupt") == {"ok": True, "interrupted": False}
    root.notifications.clear()
    call = root.start_call("root_python", code="kept = 2\n" + GATED)
    root.wait_for_progress("so far")
    assert manage(root, "wait", wait_seconds=0)["status"] == "running"
    assert manage(root, "interrupt")["interrupted"]
    result = root.finish_call(call)
    assert (result["error_type"], result["state"]) == ("Interrupted", "rolled_back")
    assert root.python("kept")["value"] == "1"


def test_the_servers_wait_is_the_default_and_unclaimed_cells_end_with_it(serve):
    server = serve(command=[BIN / "root_mcp_server", "--wait", "0"])
    assert server.python(GATED)["status"] == "running"


MADE_UP = """
with ROOT.TFile("z.root", "RECREATE"):
    events = ROOT.TNtuple("events", "", "E1:M")
    for _ in range(2000): events.Fill(ROOT.gRandom.Exp(50), ROOT.gRandom.BreitWigner(91, 4))
    events.Write()
ROOT.gRandom.SetSeed(2)
"""


@pytest.mark.once
def test_an_exported_analysis_runs_alone_with_the_same_numbers(serve):
    real = DATA.is_dir()  # else on events that it makes up
    server = serve()
    path = DATA / "root/uproot-Zmumu.root" if real else "z.root"
    results = [
        server.python("" if real else MADE_UP),
        server.cpp("#include <cmath>\ndouble cut() { return 99; }\nstd::string q = R\"('''\\)\";"),
        server.python(f"ROOT.cut(); file = ROOT.TFile('{path}'); print(ROOT.q)"),
        server.cpp("double cut() { return 20; }\nauto [low, high] = std::pair(86., 96.);"),
        server.cpp(f"double cut() {{ return 50; }} {'*(int*)0 = 1;'}"),
        server.python(
            "h = ROOT.TH1D('h', '', 40, 70, 110)\n"
            "file.Get('events').Draw('M>>h', f'E1 > {ROOT.cut()}', 'goff')\n"
            "print(h.GetEntries(), ROOT.gRandom.Rndm())"
        ),
        server.cpp('h->Fit("gaus", "Q", "", low, high);\nprintf("%.9f\\n", h->GetMean());'),
        server.python("h.GetFunction('gaus').GetParameter(1)"),
    ]
    assert [r["ok"] for r in results] == [True] * 4 + [False] + [True] * 3
    assert float(results[-1]["value"]) == pytest.approx(91, abs=0.3)
    expected = "".join(r["stdout"] + (f"{r['value']}\n" if r["value"] else "") for r in results)
    assert manage(server, "export", path="analysis.py")["n_cells"] == 7
    assert subprocess.check_output([sys.executable, "-u", "analysis.py"], text=True) == expected
    manage(server, "export", path="analysis.ipynb")
    notebook = json.loads(Path("analysis.ipynb").read_text())
    assert notebook["nbformat"] == 4
    assert all(cell["source"] in Path("analysis.py").read_text() for cell in notebook["cells"])
    assert ".py or .ipynb" in manage(server, "export", path="a.txt")["error"]
    assert "No such file" in manage(server, "export", path="no/a.py")["error"]


def test_over_http_sessions_are_handles_that_nobody_else_sees(listen):
    server = listen("--max-sessions", "2", "--session-lease", "0")

    def new():
        return server.call("root_session", action="new")

    assert "no default session" in server.call("root_python", code="1")["error"]
    assert not server.call("root_python", code="1", session="default")["ok"]
    assert "no names" in server.call("root_session", action="new", session="mine")["error"]
    mine, theirs = new()["session"], new()["session"]
    assert mine != theirs and len(mine) == 64
    assert server.call("root_python", code=GATED, session=mine, wait_seconds=0)["cell"] == 1
    assert server.call("root_session", action="list")["sessions"] == []
    (row,) = server.call("root_session", action="list", session=theirs)["sessions"]
    assert (row["session"], row["unclaimed_cells"]) == (theirs, [])
    assert not server.call("root_session", action="wait", session=theirs, cell=1)["ok"]
    assert "lifetime" in new()  # in place of the idle one, and not of the busy
    assert "has been closed" in server.call("root_session", action="wait", session=theirs)["error"]
    Path("gate").touch()
    assert server.call("root_session", action="wait", session=mine)["stdout"] == "so far\n"
    patient = listen("--max-sessions", "1")
    assert [patient.call("root_session", action="new")["ok"] for _ in range(2)] == [True, False]
