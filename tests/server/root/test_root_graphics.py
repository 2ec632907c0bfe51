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
from PIL import Image
from support import PATIENCE, eventually, need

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


class Browser:
    """Headless Chromium, driven through its debugging pipe. No name resolves for it."""

    def __init__(self, url):
        flags = "--headless --no-sandbox --disable-gpu --remote-debugging-pipe --no-first-run"
        flags += " --disable-background-networking --disable-component-update --no-proxy-server"
        self.process = subprocess.Popen(
            [
                *["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "chromium"],
                *flags.split(),
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={Path('profile').absolute()}",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.session = {}
        target = self.ask("Target.createTarget", url=url)
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)

    def ask(self, method, **params):
        message = {"id": 1, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            text = b"".join(iter(lambda: self.process.stdout.read(1).strip(b"\0"), b""))
            if "id" in (reply := json.loads(text)):
                return reply.get("result", {})

    def evaluate(self, script):
        return self.ask("Runtime.evaluate", expression=script).get("result", {}).get("value")

    def shows(self, selector, text):
        script = f"document.querySelector('{selector}')?.textContent"
        return eventually(lambda: text in (self.evaluate(script) or ""))

    def screenshot(self):
        return base64.b64decode(self.ask("Page.captureScreenshot")["data"])

    def close(self):
        self.process.communicate(timeout=PATIENCE)  # it leaves when its pipe closes


@pytest.mark.once
def test_a_browser_shows_a_histogram_and_then_its_update(root):
    need(shutil.which("chromium"), "Chromium")
    (canvas,) = root.python(RED + "c = ROOT.TCanvas('live'); h.Draw()")["canvases"]
    browser = Browser(canvas["url"])
    try:
        browser.shows("main", "First title")
        assert redness(browser.screenshot()) > 0.2
        root.python("h.SetTitle('Second title'); h.SetFillColor(ROOT.kBlue)")
        browser.shows("main", "Second title")
        assert redness(browser.screenshot()) == 0
        root.python("d = ROOT.TCanvas('<b>new</b>'); ROOT.TF1('wave', 'sin(x)', 0, 9).Draw()")
        browser.shows("nav", "<b>new</b>")
        browser.evaluate("document.querySelector('#index a:last-child').click()")
        browser.shows("main", "sin(x)")
    finally:
        browser.close()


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
