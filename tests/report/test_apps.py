"""MCP Apps: who is told of them, and what they show under the default content policy."""

import base64
import http.server
import json
import subprocess
import threading
import zlib
from pathlib import Path

import numpy as np
import pytest
from browsers import WATCH
from chromium import missing_ink
from http_client import messages
from molecules import molecule, read_json
from PIL import Image
from support import MODERN, REVISIONS, eventually, need

EXTENSION = "io.modelcontextprotocol/ui"
PAGE_TYPE = "text/html;profile=mcp-app"
WITH_APPS = {"extensions": {EXTENSION: {"mimeTypes": [PAGE_TYPE]}}}
# What the specification prescribes for a page that asks for nothing.
POLICY = """default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline';
img-src 'self' data:; media-src 'self' data:; connect-src 'none'""".replace("\n", " ")
SANDBOX = """<!doctype html><body style="margin: 0">
<iframe style="display: block; width: 100%; height: 100vh; border: none"></iframe><script>
const view = frames[0];
onmessage = ({ source, data }) => {
  if (data.method !== "ui/notifications/sandbox-resource-ready")
    return (source === parent ? view : parent).postMessage(data, "*");
  view.document.write(data.params.html);
  view.document.close();
};
parent.postMessage({ jsonrpc: "2.0", method: "ui/notifications/sandbox-proxy-ready", params: {} });
</script>"""
FITTED = """h = ROOT.TH1F('h', 'First title;m_{#mu#mu}', 20, -3, 3); h.FillRandom('gaus', 500)
c = ROOT.TCanvas('c'); h.Fit('gaus', 'Q')"""


def greet(server, capabilities, name="test"):
    client = {"name": name, "version": "1"}
    version = REVISIONS[-2]
    return server.request(
        "initialize", protocolVersion=version, capabilities=capabilities, clientInfo=client
    )["result"]


def apps_of(tools):
    return {tool["name"]: tool.get("_meta", {}).get("ui", {}).get("resourceUri") for tool in tools}


def test_only_a_client_with_apps_hears_of_them(serve):
    plain = serve()
    tools = plain.request("tools/list")["result"]["tools"]
    assert EXTENSION not in json.dumps(plain.greeting) and "ui://" not in json.dumps(tools)
    other = serve(revision=None)
    greet(other, {"extensions": {EXTENSION: {"mimeTypes": ["text/uri-list"]}}})
    assert other.request("tools/list")["result"]["tools"] == tools

    for capabilities, name in (WITH_APPS, "test"), ({}, "MCP Apps Host"):
        server = serve(revision=None)
        assert EXTENSION in greet(server, capabilities, name)["capabilities"]["extensions"]
        linked = server.request("tools/list")["result"]["tools"]
        apps = apps_of(linked)
        assert apps["root_python"] == apps["root_histogram"] != apps["run_full_pipeline"]
        assert apps["run_full_pipeline"] == apps["get_run"] and not apps["list_runs"]
        assert all(tool.pop("_meta")["ui"]["visibility"] == ["model"] for tool in linked)
        assert linked == tools
    for uri in filter(None, set(apps.values())):
        (page,) = server.request("resources/read", uri=uri)["result"]["contents"]
        assert page["mimeType"] == PAGE_TYPE and "csp" not in page["_meta"]["ui"]
        for name in "x", "/", "/../http/token", f"/{'0' * 36}/1-a.json":
            assert "error" in server.request("resources/read", uri=uri + name)


def test_each_modern_request_and_each_http_session_says_so_itself(serve, listen):
    server = serve(revision=MODERN)
    meta = {"io.modelcontextprotocol/clientCapabilities": WITH_APPS}
    linked = server.request("tools/list", _meta=meta)["result"]
    assert any(apps_of(linked["tools"]).values()) and linked["cacheScope"] == "private"
    assert not any(apps_of(server.request("tools/list")["result"]["tools"]).values())

    endpoint = listen()
    params = {"protocolVersion": REVISIONS[-2], "capabilities": WITH_APPS}
    greeting = endpoint.open({"id": 0, "method": "initialize", "params": params})
    session = {"Mcp-Session-Id": greeting.headers["Mcp-Session-Id"]}
    for headers, has_apps in (session, True), (endpoint.session(), False):
        (reply,) = messages(endpoint.open({"id": 1, "method": "tools/list"}, headers))
        assert any(apps_of(reply["result"]["tools"]).values()) == has_apps


@pytest.fixture(scope="module")
def host_script(node_clients):
    esbuild = node_clients / "node_modules/.bin/esbuild"
    need(esbuild.exists(), "esbuild")
    return subprocess.check_output([esbuild, "--bundle", node_clients / "apps_host.js"], text=True)


@pytest.fixture(scope="module")
def host(root, host_script):
    """The address of a page that shows calls to the server `root`."""
    greet(root, WITH_APPS)
    pages = {
        "/": '<!doctype html><body style="margin: 0"><script src="host.js"></script>',
        "/host.js": f"window.watch = {json.dumps(WATCH)};\n{host_script}",
        "/sandbox": SANDBOX,
    }

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self, text):
            self.send_response(200)
            kind = "javascript" if self.path.endswith(".js") else "html"
            self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
            if self.path == "/sandbox":
                self.send_header("Content-Security-Policy", POLICY)
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self):
            self.answer(pages.get(self.path, ""))

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with one_at_a_time:
                self.answer(json.dumps(root.request(request["method"], **request["params"])))

        def log_message(self, *_):
            pass

    one_at_a_time = threading.Lock()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{web.server_port}/"
        web.shutdown()


def show(browser, tool, **arguments):
    reply = browser.run(f"showCall({json.dumps(tool)}, {json.dumps(arguments)})")
    browser.window = "frames[0].frames[0]"
    eventually(lambda: browser.run(f"{browser.window}?.document.documentElement?.dataset.shown"))
    browser.settle()
    height = f"Math.ceil({browser.window}.document.documentElement.offsetHeight)"
    eventually(lambda: browser.run(f"Math.abs(frames[0].innerHeight - {height}) <= 1"))
    return reply


@pytest.mark.once
def test_a_canvas_is_live_in_the_chat(chromium, host, root):
    chromium.visit(host, 700, 700)
    assert "canvases" not in show(chromium, "root_python", code="1")
    assert chromium.run("frames[0].innerHeight") == 0
    (canvas,) = show(chromium, "root_python", code=FITTED)["canvases"]
    assert not chromium.texts("img, #status") and "First title" in chromium.texts("svg text")
    png = Image.open(canvas["path"]).convert("RGB")
    box = chromium.evaluate("document.querySelector('.canvas').getBoundingClientRect().toJSON()")
    page = chromium.picture().resize(png.size, box=(0, 0, box["width"], box["height"]))
    curves = [
        Image.fromarray(np.asarray(each, dtype=int) @ (1, -1, 0) < 60) for each in (png, page)
    ]
    assert missing_ink(png, page) < 0.1 and missing_ink(*curves) < 0.05

    chromium.tap(".root_frame")
    eventually(lambda: any("entries = " in text for text in chromium.texts("svg text")))
    ticks = chromium.texts(".xaxis_container text")
    chromium.pinch_open(".root_frame")
    eventually(lambda: chromium.texts(".xaxis_container text") != ticks)

    root.python("h.SetTitle('Second title')")
    folder, name = Path(canvas["path"]).with_suffix(".json").parts[-2:]
    kept = root.request("resources/read", uri=f"ui://retort/canvas/{folder}/{name}")["result"]
    assert b"First title" in zlib.decompress(base64.b64decode(kept["contents"][0]["blob"]))


@pytest.mark.once
def test_a_report_is_live_in_the_chat(chromium, host):
    chromium.visit(host, 760, 1000)
    ends = [str(Path(molecule(name)).absolute()) for name in ("hcn", "hnc")]
    out = Path("out").absolute()
    show(chromium, "run_full_pipeline", reactant_complex_pdb=ends[0], product_complex_pdb=ends[1],
         charge=0, do_tsopt=True, out_dir=str(out))  # fmt: skip
    summary = read_json(out, "summary.json")
    assert chromium.texts("#verdict, #status, #methods") == [summary["verdict"]]
    assert (
        f"{summary['rate_limiting_step']['barrier_kcal']:.2f} kcal" in chromium.texts("output")[0]
    )
    assert len(chromium.texts(".stage .change")) == 2
    chromium.click(*chromium.middle_of(".viewer .scatterlayer .trace:nth-child(2) .point"))
    chromium.until("document.querySelector('output').textContent.startsWith('Reactant')")

    chromium.run("bridge.setHostContext({ theme: 'dark' })")
    eventually(lambda: np.median(np.asarray(chromium.picture())[:500]) < 50)
    chromium.evaluate("document.querySelector('summary').click()")
    chromium.until("document.querySelector('.levels .plot').layout.width > 500")
    assert chromium.texts("#methods") == [summary["methods"]]
    chromium.evaluate("document.querySelector('ol a').click()")
    assert eventually(lambda: chromium.run("window.opened")).endswith(
        summary["references"][0]["doi"]
    )
    chromium.settle()
