"""Canvases as pictures, in a browser and in windows."""

import base64
import http.client
import io
import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from chromium import Browser, missing_ink
from PIL import Image
from support import BIN, PATIENCE, eventually, need

RED = "h = ROOT.TH1F('red', 'First title', 1, 0, 1); h.Fill(0.5); h.SetFillColor(ROOT.kRed)\n"


@pytest.fixture(autouse=True)
def _without_earlier_canvases(request):
    if "root" in request.fixturenames:
        request.getfixturevalue("root").cpp("gROOT->GetListOfCanvases()->Delete();")


def images(server):
    blocks = server.result["content"][1:]
    assert all((block["type"], block["mimeType"]) == ("image", "image/png") for block in blocks)
    return [base64.b64decode(block["data"]) for block in blocks]


def redness(png):
    pixels = np.array(Image.open(io.BytesIO(png)).convert("RGB"))
    return np.all(pixels == (255, 0, 0), axis=2).mean()


def names(result):
    assert result["ok"], result
    return [canvas["name"] for canvas in result.get("canvases", [])]


def fetch(url, name="", method="GET", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE)
    connection.request(method, parts.path + name, headers=headers)
    reply = connection.getresponse()
    body = reply.read()
    connection.close()
    return reply.status, body


def test_only_new_and_changed_canvases_are_sent(root):
    result = root.python(
        RED + "a = ROOT.TCanvas('a'); h.Draw(); b = ROOT.TCanvas('b'); b.Divide(2)"
    )
    assert names(result) == ["a", "b"] and "structuredContent" not in root.result
    assert images(root) == [Path(canvas["path"]).read_bytes() for canvas in result["canvases"]]
    assert redness(images(root)[0]) > 0.3
    assert names(root.python("h.GetMean()")) == [] and images(root) == []
    assert names(root.python("h.Fill(0.5)")) == ["a"]
    assert names(root.cpp('b->cd(2); new TH1F(); TLatex().DrawLatex(.5, .5, "x");')) == ["b"]
    assert "canvases" not in root.python("h.Fill(0.5); import os; os.abort()")
    assert names(root.python("h.SetUniqueID(7)")) == []  # which nobody can see
    assert names(root.call("root_canvas", name="a")) == ["a"] and redness(images(root)[0]) > 0.3
    assert root.python("ROOT.gPad.GetName()")["value"] == "'b_2'"


@pytest.mark.parametrize(
    "drawing",
    [
        "h.Draw()",
        "stack = ROOT.THStack(); stack.Add(h); stack.Draw('hist')",
        "box = ROOT.TBox(0, 0, 1, 1); box.SetFillColor(ROOT.kRed); box.Draw()",
        "pad = ROOT.TPad('p', '', 0, 0, 1, 1); pad.Draw(); pad.cd(); h.Draw()",
        pytest.param(
            "r = ROOT.RDataFrame(1).Histo1D(('r', '', 1, 0, 1), 'rdfentry_')\n"
            "r.SetFillColor(ROOT.kRed); r.Draw()",
            marks=pytest.mark.once,
        ),
    ],
)
def test_what_a_function_draws_stays_on_its_canvas(root, drawing):
    body = ("canvas = ROOT.TCanvas('local')\n" + RED + drawing).replace("\n", "\n    ")
    assert names(root.python(f"def plot():\n    {body}\nplot()\nimport gc; gc.collect()"))
    assert redness(images(root)[0]) > 0.3


def test_drawing_again_and_deleting_from_cpp_are_safe(root):
    for _ in range(2):
        result = root.python("def again(): ROOT.TCanvas('again'); ROOT.TH1F().Draw()\nagain()")
        assert names(result) == ["again"] and not result["messages"]
    assert root.python("ROOT.TH1F('doomed', '', 1, 0, 1).Draw()")["ok"]
    assert root.cpp('delete gROOT->FindObject("doomed");')["ok"]
    assert root.cpp("exit(0);")["error_type"] == "Exit"


@pytest.mark.once
def test_a_canvas_that_cannot_be_painted_is_reported_and_can_be_mended(root):
    result = root.python("c = ROOT.TCanvas('bad'); ROOT.TF1('f', lambda x, p: 1 / 0, 0, 1).Draw()")
    assert result["ok"] and "ZeroDivisionError" in result["messages"][0]["text"]
    assert names(root.python(RED + "h.Draw()")) == ["bad"] and redness(images(root)[0]) > 0.3


def test_many_and_large_canvases_fit_a_reply(root):
    root.python("wide = ROOT.TCanvas('wide', '', 2400, 600)")
    assert Image.open(io.BytesIO(images(root)[0])).width <= 1600
    result = root.python("many = [ROOT.TCanvas(f'n{i}', '', 50, 50) for i in range(60)]")
    assert len(result["canvases"]) + result["canvases_left_out"] == 60
    assert len(images(root)) == len(result["canvases"]) >= 12
    assert len(root.result["content"][0]["text"]) < 10_000
    assert root.python("del many")["ok"]


def test_saving(root):
    assert "draw one first" in root.call("root_canvas")["error"]
    root.python(RED + "c = ROOT.TCanvas('saved'); h.Draw()")
    for suffix, start in [
        ("png", b"\x89PNG"),
        ("svg", b"<?xml"),
        ("PDF", b"%PDF"),
        ("root", b"root"),
    ]:
        path = Path(f"-a $HOME [1].{suffix}").absolute()
        assert root.call("root_canvas", path=str(path)) == {"ok": True, "saved": str(path)}
        assert path.read_bytes().startswith(start)
    for wrong, text in [
        ({"name": "x"}, "use one of: saved"),
        ({"path": "a.txt"}, ".svg"),
        ({"path": "no/a.png"}, "create the directory"),
    ]:
        assert text in root.call("root_canvas", **wrong)["error"]


def test_the_site_serves_canvases_and_nothing_else(root):
    (canvas,) = root.python(RED + "c = ROOT.TCanvas('shown'); h.Draw()")["canvases"]
    url, parts = canvas["url"], urlsplit(canvas["url"])
    assert b"jsroot.js" in fetch(url)[1] and b"JSROOT" in fetch(url, "jsroot.js")[1]
    assert [c["name"] for c in json.loads(fetch(url, "index.json")[1])["canvases"]] == ["shown"]
    for name in [
        "../",
        "../../state",
        "%2e%2e/index.json",
        "currentdir/",
        Path(canvas["path"]).name,
    ]:
        assert fetch(url, name)[0] == 404
    for path in ["/", "/index.json", "//index.json", parts.path[:-2] + "/"]:
        assert fetch(f"http://{parts.netloc}{path}")[0] == 404
    assert fetch(url, Host="rebound.example")[0] == fetch(url, Origin="http://a.example")[0] == 403
    assert fetch(url, method="POST")[0] == 405
    listening = re.findall(rf"(\w+):{parts.port:04X} \S+ 0A", Path("/proc/net/tcp").read_text())
    assert listening == ["0100007F"]
    call = root.start_call("root_cpp", code='puts("busy"); for (;;) sleep(1);', timeout_seconds=0.3)
    root.wait_for_progress("busy")
    assert b"First title" in fetch(url, f"{parts.fragment}.json")[1]
    assert root.finish_call(call)["state"] == "rolled_back"
    assert b"First title" in fetch(url, f"{parts.fragment}.json")[1]
    root.python("c.Close()")
    assert json.loads(fetch(url, "index.json")[1])["canvases"] == []


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need(shutil.which("chromium"), "Chromium")
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def unmatched_ink(first, second):
    return max(missing_ink(first, second), missing_ink(second, first))


def red_cells(image):
    """Black where the picture is red, however that was smoothed."""
    red, green, _ = np.moveaxis(np.asarray(image.convert("RGB"), dtype=int), 2, 0)
    return Image.fromarray(red - green < 60)


@pytest.mark.once
def test_a_browser_shows_a_histogram_and_then_its_update(root, browser):
    (canvas,) = root.python(RED + "c = ROOT.TCanvas('live'); h.Draw()")["canvases"]
    assert np.all(np.asarray(browser.page_of(canvas)) == (255, 0, 0), axis=2).mean() > 0.2
    root.python("h.SetTitle('Second title')")
    browser.shows("main", "Second title")
    root.python("d = ROOT.TCanvas('<b>new</b>'); ROOT.TF1('wave', 'sin(x)', 0, 9).Draw()")
    browser.shows("nav", "<b>new</b>")
    browser.evaluate("document.querySelector('#index a:last-child').click()")
    browser.shows("main", "sin(x)")


FITTED = "g = ROOT.TH1F('g', 'A title', 20, -3, 3); g.FillRandom('gaus', 500); g.Fit('gaus', 'Q')\n"


@pytest.mark.once
@pytest.mark.parametrize(
    ("drawing", "text", "absent"),
    [
        (FITTED + r"g.GetXaxis().SetTitle(r'm_{\mu\mu}'); g.Draw()", "mμμ", "mu"),
        ("ROOT.TF1('f', 'TMath::Erf(x)', -3, 3).Draw()", "Erf", "Entries"),
        ("ROOT.TF1('f', 'TMath::Voigt(x, 0.5, 0.5)', -3, 3).Draw()", "Voigt", "Entries"),
        (
            "ROOT.gInterpreter.Declare('double bent(double x) { return x * cos(x); }')\n"
            "ROOT.TF1('f', 'bent(x)', -3, 3).Draw()",
            "bent",
            "Entries",
        ),
        (FITTED + "g.Draw('HIST')", "Entries", "Sigma"),
        (
            FITTED + "g.SetXTitle('mass'); c.Clear(); ratio = ROOT.TRatioPlot(g); ratio.Draw()",
            "3mass",
            "3x",
        ),
        (FITTED + "ROOT.gStyle.SetOptTitle(0); g.Draw()", "Entries", "A title"),
        (FITTED + "ROOT.gStyle.SetOptStat(0); g.Draw()", "A title", "Entries"),
    ],
    ids=["TeX", "Erf", "Voigt", "declared", "HIST", "ratio", "no title", "no statistics"],
)
def test_the_page_shows_what_the_picture_shows(root, browser, drawing, text, absent):
    style = "ROOT.gStyle.SetOptTitle(1); ROOT.gStyle.SetOptStat(1111)"
    (canvas,) = root.python(f"{style}; c = ROOT.TCanvas('same')\n{drawing}")["canvases"]
    page, png = browser.page_of(canvas), Image.open(canvas["path"])
    assert browser.is_interactive() and missing_ink(png, page) < 0.05
    assert unmatched_ink(red_cells(page), red_cells(png)) < 0.03
    shown = browser.evaluate(
        "[...drawing.querySelectorAll('text')].map(t => t.textContent).join('')"
    )
    assert text in shown and absent not in shown
    root.python(style)


@pytest.mark.once
@pytest.mark.parametrize("drawing", ["new Promise(() => {})", "Promise.reject(Error('broken'))"])
def test_a_drawing_that_fails_does_not_stop_the_page(root, browser, drawing):
    (canvas,) = root.python(RED + "c = ROOT.TCanvas('failing'); h.Draw()")["canvases"]
    browser.page_of(canvas)
    browser.evaluate(f"window.plain = JSROOT.draw; JSROOT.draw = () => (window.failed = {drawing})")
    root.python("h.SetTitle('Never drawn')")
    browser.wait_for("!!window.failed")
    if "broken" in drawing:
        browser.shows("nav", "only a picture")
        assert not browser.is_interactive()
    browser.evaluate("JSROOT.draw = plain; delete window.failed")
    root.python("h.SetTitle('Drawn again')")
    browser.shows("main", "Drawn again")


@pytest.mark.once
def test_the_page_says_that_a_lost_sessions_canvas_is_gone(serve, with_root, browser):
    server = serve(command=[BIN / "root_mcp_server", "--no-rollback"])
    browser.page_of(server.python(RED + "h.Draw()")["canvases"][0])
    assert server.cpp("abort();")["state"] == "lost"
    browser.shows("nav", "are gone")
    assert browser.evaluate("drawing.childElementCount") == 0


@pytest.mark.once
def test_matplotlibs_figures_come_back_as_canvases_do(root, browser):
    result = root.python("""import awkward, hist, mplhep, uproot, matplotlib.pyplot as plt
with uproot.recreate("jets.root") as file: file.mktree("t", {"pt": "var * float64"}).extend(
    {"pt": awkward.Array([[0.5, 0.5], [], [0.5]])})
pt = awkward.flatten(uproot.open("jets.root:t")["pt"].array())
filled = hist.Hist.new.Reg(1, 0, 1).Double().fill(pt)
mplhep.histplot(filled, histtype="fill", color="red"); filled.sum()""")
    assert (names(result), result["value"]) == (["figure_1"], "3.0")
    assert redness(images(root)[0]) > 0.3
    (canvas,) = result["canvases"]
    assert unmatched_ink(browser.page_of(canvas), Image.open(canvas["path"])) == 0
    assert names(root.python("1")) == []
    assert names(root.python("plt.title('Changed'); plt.show()")) == ["figure_1"]
    assert root.call("root_canvas", path=str(Path("f.pdf").absolute()))["ok"]
    assert Path("f.pdf").read_bytes().startswith(b"%PDF")
    assert names(root.python("plt.plot([1, 2]);")) == ["figure_1"] and redness(images(root)[0]) == 0
    assert names(root.python("plt.close('all')")) == []
    code = "for color in 'red', 'blue': plt.bar(0, 1, color=color); plt.show()\nplt.plot([1]);"
    assert names(root.python(code)) == ["figure_1", "figure_1_2", "figure_1_3"]
    assert [redness(png) > 0 for png in images(root)] == [True, False, False]
    assert names(root.python("plt.title('Last'); plt.show()")) == ["figure_1_3"]


@pytest.fixture
def display():
    need(shutil.which("Xvfb") and shutil.which("xwininfo"), "Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        yield {"DISPLAY": f":{int(xvfb.stdout.readline())}"}
        xvfb.terminate()


@pytest.mark.once
def test_a_window_opens_and_lives_between_calls(serve, with_root, display):
    def windows():
        return subprocess.check_output(["xwininfo", "-root", "-tree"], env=os.environ | display)

    server = serve(env=display)
    assert names(server.python(RED + "hidden = ROOT.TCanvas('hidden', 'In batch'); h.Draw()"))
    result = server.python("ROOT.gROOT.SetBatch(False); c = ROOT.TCanvas('w', 'Seen'); h.Draw()")
    assert names(result) == ["w"] and redness(images(server)[0]) > 0.3
    assert b'"Seen"' in windows() and b"In batch" not in windows()
    # Only the event loop can fire this.
    rename = 'TTimer timer("((TRootCanvas*)w->GetCanvasImp())->SetWindowName(\\"Later\\")", 200);'
    assert server.cpp(rename + "timer.Start(200, true);")["error"] is None
    eventually(lambda: b'"Later"' in windows())
    assert not server.cpp("int typing_error = ;")["ok"] and b'"Later"' in windows()
    assert "Windows are closed" in server.cpp("abort();")["not_restored"][0]
    assert "w" in names(server.python("h.Fill(0.5)")) and redness(images(server)[-1]) > 0.3


@pytest.mark.once
def test_a_users_http_server_answers_between_calls(root):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    start = f"http = ROOT.THttpServer('http:{address}'); http.Register('/', h)"
    root.python(RED)
    for _ in range(2):
        assert root.python(start)["ok"]
        assert b"First title" in fetch(f"http://{address}/", "red/root.json")[1]
        assert "THttpServer has stopped" in root.cpp("abort();")["not_restored"][0]
