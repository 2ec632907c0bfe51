"""A tour of the bench on the ROOT and the Python of oldest_root.yml."""

import subprocess

import pytest
from PIL import Image
from support import PROJECT, need

PYTHON = PROJECT / "build/oldest-root/bin/python"
WRITE = """with ROOT.TFile("made.root", "RECREATE") as file:
    rows = ROOT.TNtuple("rows", "", "x")
    for i in range(100): rows.Fill(i)
    rows.Write()
frame = ROOT.RDataFrame("rows", "made.root")"""


@pytest.mark.once
def test_the_oldest_root_edits_draws_and_exports(serve):
    need(PYTHON.exists(), "The oldest ROOT (`make oldest-root`)")
    server = serve(env={"RETORT_ROOT_PYTHON": str(PYTHON)})
    assert server.python("ROOT.gROOT.GetVersion()")["value"].startswith("'6.28")
    assert server.python(WRITE)["ok"]
    for cut, n in (20, "79"), (50, "49"):
        assert server.cpp(f"double cut = {cut};")["ok"]
        assert server.python("frame.Filter('x > cut').Count().GetValue()")["value"] == n
    select = 'ROOT::RDF::RNode chosen(ROOT::RDF::RNode d) { return d.Filter("x > %d"); }'
    assert server.cpp(select % 20)["ok"]
    assert server.python("held = ROOT.chosen(ROOT.RDF.AsRNode(frame))")["ok"]
    assert server.cpp(select % 50)["ok"]
    assert "old definition of 'chosen'" in server.python("held.Count()")["error"]
    assert server.cpp("abort();")["state"] == "rolled_back"
    assert server.call("root_inspect", path="made.root", object="rows")["columns"][0]["sum"] == 4950
    result = server.call("root_histogram", path="made.root", expression="x", cut="x > cut")
    assert result["entries"] == 49 and Image.open(result["canvases"][0]["path"]).width > 700
    assert server.python("h = ROOT.TH1F(); c = ROOT.TCanvas(); h.Draw()")["canvases"]
    assert server.cpp("gROOT->GetListOfCanvases()->Delete();")["ok"]
    assert server.call("root_session", action="export", path="tour.py")["ok"]
    assert "79\n49\n" in subprocess.check_output([PYTHON, "tour.py"], text=True)
