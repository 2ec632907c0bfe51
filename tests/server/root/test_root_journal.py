"""history, undo, restore and export."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import BIN, DATA, eventually, is_alive

pytestmark = pytest.mark.usefixtures("with_root")


def manage(server, action, **arguments):
    return server.call("root_session", action=action, **arguments)


def kill(server):
    pids = server.descendants()
    server.process.kill()
    server.process.wait()
    eventually(lambda: not any(map(is_alive, pids)))


def test_history_undo_and_restore(serve):
    server = serve()
    assert "no journal" in manage(server, "restore")["error"]
    manage(server, "new", session="z")
    for code in [
        "import os; n = 1",
        "n += 10; 1 / 0",
        "os.abort()",
        "n +=",
        "os.getpid()",
        "n *= 2",
        "n *= 3",
    ]:
        server.python(code, session="z")
    assert "has 5 that had" in manage(server, "undo", session="z", count=6)["error"]
    result = manage(server, "undo", session="z", count=2)
    assert (result["undone"], result["n_cells"]) == ([6, 7], 3)
    assert [(d["cell"], d["in"]) for d in result["differences"]] == [(5, "value")]
    server.wait_for_progress("cell_5, 3 of 3")
    assert server.python("n += 100; n", session="z")["value"] == "111"
    assert manage(serve(), "list")["restorable"] == []  # for its session still runs
    kill(server)
    (journal,) = Path("state/journals").iterdir()
    assert journal.stat().st_mode & 0o777 == 0o600
    with journal.open("a") as file:
        file.write('{"cell":10,"kept":tr')
    server = serve()
    assert '"z" (4 cells' in server.greeting["result"]["instructions"]
    statuses = [row["status"] for row in manage(server, "history", session="z")["cells"]]
    assert statuses == [
        "ok",
        "failed",
        "left_nothing",
        "left_nothing",
        "ok",
        "undone",
        "undone",
        "ok",
    ]
    assert manage(server, "restore", session="z")["n_cells"] == 4
    assert server.python("n", session="z")["value"] == "111"
    assert manage(server, "history", session="z", cell=2)["cells"][0]["code"] == "n += 10; 1 / 0"
    assert manage(server, "history", session="z", offset=8)["cells"][0]["value"] == "111"
    Path("elsewhere").mkdir()
    command = ["sh", "-c", 'cd elsewhere; exec "$0"', BIN / "root_mcp_server"]
    server.close()
    assert "no journal" in manage(serve(command=command), "restore", session="z")["error"]


WRITES = """import os, shutil, subprocess
os.mkdir("plots")
with open("plots/made.txt", "x") as file: file.write("made")
with open("old.txt", "a") as file: file.write(" more")
os.remove("gone.txt"); os.rename("from.txt", "to.txt")
subprocess.run("echo shell > shell.txt", shell=True)
with ROOT.TFile("closed.root", "RECREATE"): ROOT.TNamed("key", "x" * 999).Write()
print(open("plots/made.txt").read(), ROOT.TFile("closed.root").Get("key").GetName())
still = ROOT.TFile("open.root", "RECREATE")
"""


@pytest.mark.once
def test_a_replay_overwrites_nothing_unasked_and_a_failed_one_loses_nothing(serve):
    def contents():
        paths = [
            *Path().glob("*.txt"),
            *Path().glob("*.root"),
            *Path().glob(".*"),
            *Path("plots").iterdir(),
        ]
        return {str(path): path.read_bytes() for path in paths}

    for name in ("old", "gone", "from"):
        Path(f"{name}.txt").write_text(name)
    server = serve()
    assert server.python(WRITES)["stdout"] == "made key\n"
    assert server.python("if os.path.exists('trap'): os.abort()")["ok"]
    server.close()
    for name in (
        "old.txt",
        "gone.txt",
        "from.txt",
        "to.txt",
        "shell.txt",
        "closed.root",
        "plots/made.txt",
    ):
        Path(name).write_text(f"{name}, edited since")
    before = contents()
    Path("trap").touch()
    server = serve()
    assert manage(server, "restore")["error_type"] == "Crash" and contents() == before
    result = manage(server, "restore", cell=1)
    assert result["differences"] == [] and len(result["not_overwritten"]) == 8
    assert "open.replay.root" in result["not_restored"][0]
    assert server.python("ROOT.TNamed('late', '').Write(); still.Close()")["ok"]
    assert server.call("root_inspect", path="open.replay.root")["total"] == 1
    Path("open.replay.root").unlink()
    assert contents() == before
    Path("plots/made.txt").unlink()
    Path("plots").rmdir()
    assert (
        manage(server, "undo", overwrite=True)["ok"] and Path("shell.txt").read_text() == "shell\n"
    )


@pytest.mark.once
def test_a_crash_while_a_file_is_recreated_brings_the_old_one_back(serve):
    Path("out.root").write_text("the work of a week")
    server = serve()
    crash = """open("half.txt", "w")
ROOT.RDataFrame(99).Define("x", "rdfentry_ > 50 ? *(volatile int *)0 : 1").Snapshot("t", "out.root")
"""
    (note,) = server.python(crash)["not_restored"]
    assert "half.txt" in note and Path("out.root").read_text() == "the work of a week"
    assert server.python("ROOT.TFile('out.root', 'RECREATE').Close()")["ok"]
    assert Path("out.root").read_bytes().startswith(b"root") and not list(Path().glob(".*"))
    assert server.python("import os; os.environ.get('LD_PRELOAD')")["value"] is None


def test_over_http_a_journal_is_for_the_holder_of_its_handle(listen):
    server = listen()
    handle = server.call("root_session", action="new")["session"]
    server.call("root_python", code="n = 7", session=handle)
    server.call("root_session", action="close", session=handle)
    (journal,) = Path().glob("**/journals/*")
    assert handle not in journal.name + journal.read_text()
    server = listen()
    (row,) = server.call("root_session", action="list", session=handle)["restorable"]
    assert server.call("root_session", action="list")["restorable"] == []
    other = server.call("root_session", action="new")["session"]
    for action in ("restore", "history"):
        for who in ({}, {"session": other}, {"session": "default"}):
            assert not server.call("root_session", action=action, journal=row["journal"], **who)[
                "ok"
            ]
    assert server.call("root_session", action="restore", session=handle)["ok"]
    assert server.call("root_python", code="n", session=handle)["value"] == "7"


@pytest.mark.once
def test_in_an_export_a_later_cell_replaces_a_function_too(serve):
    server = serve()
    server.cpp("int f(float) { return 1; }")
    assert server.cpp("int f(double) { return 2; }\nf(1.f)")["value"] == "(int) 2"
    manage(server, "export", path="edits.py")
    assert subprocess.check_output([sys.executable, "edits.py"], text=True) == "(int) 2\n"


MADE_UP = """
with ROOT.TFile("{path}", "RECREATE"):
    import numpy
    n, pt = numpy.zeros(1, "i"), numpy.zeros(3, "f")
    events = ROOT.TTree("Events", "")
    events.Branch("nMuon", n, "nMuon/I"); events.Branch("Muon_pt", pt, "Muon_pt[nMuon]/F")
    for i in range(400):
        n[0], pt[:] = i % 4, [ROOT.gRandom.Gaus(40, 15) for _ in pt]
        events.Fill()
    events.Write()
"""
PLOT = """def plot():
    canvas = ROOT.TCanvas("local")
    h = ROOT.TH1D("h", "#mu#mu", 10, 0, 150)
    for value in chosen.Take["float"]("total").GetValue(): h.Fill(value)
    h.Draw()
    return canvas
plot().SaveAs("plot.png")
chosen.Report().Print()
"""


@pytest.mark.long
def test_a_killed_analysis_is_restored_and_exported_with_the_same_numbers_and_plots(serve):
    def pictures():
        return [Path(name).read_bytes() for name in ("plot.png", "typed.png")]

    server = serve()
    path = DATA / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    if not DATA.is_dir():
        path = "nano.root"
        assert server.python(MADE_UP.format(path=path))["ok"]
        manage(server, "reset")
    selection = f"""chosen = (ROOT.RDataFrame("Events", "{path}").Filter("nMuon > 0", "a muon")
    .Define("total", "Sum(Muon_pt)").Filter("total > lowest()", "hard"))
chosen.Count().GetValue()"""
    Path("cuts.C").write_text("double lowest() { return 20; }")
    results = [server.cpp(".L cuts.C"), server.python(selection)]
    Path("cuts.C").write_text("double lowest() { return 35; }")
    typed = {
        "path": str(path),
        "tree": "Events",
        "expression": "Muon_pt",
        "cut": "Muon_pt > lowest() - 20",
    }
    results += [
        server.cpp(".L cuts.C\nlowest()"),
        server.python(PLOT),
        server.python("later = 5; undefined"),
    ]
    fitted = server.call(
        "root_histogram", **typed, bins=10, fit="gaus", likelihood=True, keep="h_pt"
    )
    server.call("root_canvas", path="typed.png")
    results.append(server.python("h_pt.GetMean() + later"))
    assert [r["ok"] for r in results] == [True] * 4 + [False, True] and fitted["fit"]["converged"]
    first = pictures()
    server.start_call("root_cpp", code='puts("busy"); for (;;) sleep(1);')
    server.wait_for_progress("busy")
    kill(server)

    server = serve()
    result = manage(server, "restore")
    assert (result["n_cells"], result["differences"], len(result["canvases"])) == (8, [], 2), result
    assert manage(server, "export", path="analysis.py")["n_cells"] == 8
    for name in ("plot.png", "typed.png"):
        Path(name).unlink()
    printed = subprocess.check_output([sys.executable, "analysis.py"], text=True)
    expected = [r["stdout"] + (f"{r['value']}\n" if r["value"] else "") for r in results]
    data = json.loads(printed.removeprefix("".join(expected[:-1])).removesuffix(expected[-1]))
    assert data == {name: fitted[name] for name in data} and "cut_flow" in data
    assert pictures() == first
    manage(server, "export", path="analysis.ipynb")
    cells = json.loads(Path("analysis.ipynb").read_text())["cells"]
    assert 'cpp(r"""\n.L cuts.C\nlowest()\n""")' in cells[3]["source"]
    assert [o["output_type"] for o in cells[4]["outputs"]] == ["stream", "stream", "display_data"]
