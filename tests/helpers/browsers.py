"""Chromium and Firefox behind one interface, to use a page by mouse, finger and printer."""

import base64
import io
import json
import os
import socket
import subprocess
from pathlib import Path

from chromium import Browser
from PIL import Image
from support import PATIENCE, eventually

WATCH = """<script>window.errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(`${event.reason}`));
addEventListener("securitypolicyviolation", (event) =>
  errors.push(`${event.violatedDirective}: ${event.blockedURI}, line ${event.lineNumber}`));
</script>"""
NO_WEBGL = """<script>for (const { prototype } of [HTMLCanvasElement, OffscreenCanvas]) {
  const usual = prototype.getContext;
  prototype.getContext = function (kind) { return kind == "2d" ? usual.call(this, kind) : null; };
}</script>"""
PLOTTED = "Promise.all([...document.querySelectorAll('.plot')].map((p) => p.drawn)).then(() => 1)"
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(1))))"
# Firefox must ask nobody for anything, and has only software for WebGL.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "webgl.force-enabled": True,
    "dom.w3c_touch_events.enabled": 1,
    "dom.w3c_touch_events.legacy_apis.enabled": True,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Reader:
    window = "window"  # or a frame's, to read that

    def evaluate(self, script):
        """An expression, whose promise is awaited."""
        names = "{ document, errors, innerWidth, JSROOT }"
        return self.run(f"(({names}) => ({script}))({self.window})")

    def open(self, path, width=1100, height=900, with_webgl=True):
        """A copy of a page that notes what goes wrong in it."""
        copy = Path(path).with_suffix(".watched.html").absolute()
        first = WATCH + ("" if with_webgl else NO_WEBGL)
        copy.write_text(Path(path).read_text().replace("<style>", first + "<style>", 1))
        self.window = "window"
        self.visit(copy.as_uri(), width, height)
        self.settle()

    def settle(self):
        self.evaluate(PLOTTED)
        self.evaluate(PAINTED)
        errors = self.evaluate("errors")
        assert errors == [], errors

    def until(self, script):
        return eventually(lambda: self.evaluate(script))

    def texts(self, selector):
        """Of those that can be seen."""
        return self.evaluate(
            f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((e) => e.checkVisibility({{ visibilityProperty: true }}))
            .map((e) => e.textContent)"""
        )

    def rows(self):
        return self.evaluate(
            """[...document.querySelectorAll("tr")]
            .map((row) => [...row.cells].map((cell) => cell.textContent))"""
        )

    def middle_of(self, selector, index=0):
        """It is brought into view first."""
        return self.evaluate(
            f"""(() => {{
            const e = [...document.querySelectorAll({json.dumps(selector)})].at({index});
            e.scrollIntoView({{ block: "nearest" }});
            const box = e.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round); }})()"""
        )

    def tap(self, selector, index=0):
        self.touch([self.middle_of(selector, index)])

    def pinch_open(self, selector):
        x, y = self.middle_of(selector)
        self.touch(*[[(x + side * reach, y) for reach in (20, 40, 60)] for side in (-1, 1)])

    def picture(self):
        return Image.open(io.BytesIO(base64.b64decode(self.screenshot()))).convert("RGB")


class Chromium(Reader, Browser):
    run = Browser.evaluate

    def visit(self, url, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.ask("Emulation.setDeviceMetricsOverride", **size)
        self.ask("Emulation.setTouchEmulationEnabled", enabled=True, maxTouchPoints=2)
        self.run("window.isOld = true")
        self.ask("Page.navigate", url=url)
        eventually(lambda: self.run("!window.isOld && document.readyState == 'complete'"))

    def prefer(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.ask("Emulation.setEmulatedMedia", features=[feature])

    def click(self, x, y):
        self.ask("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in "mousePressed", "mouseReleased":
            self.ask("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def touch(self, *fingers):
        """Each is a list of the places that it passes."""
        for i, places in enumerate(zip(*fingers, strict=True)):
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(places)]
            kind = "touchMove" if i else "touchStart"
            self.ask("Input.dispatchTouchEvent", type=kind, touchPoints=points)
        self.ask("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def screenshot(self):
        return self.ask("Page.captureScreenshot")["data"]

    def printed(self):
        return base64.b64decode(self.ask("Page.printToPDF")["data"])


class Firefox(Reader):
    """Driven by Marionette, the protocol that geckodriver speaks to it."""

    def __init__(self, program, profile, display):
        lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in PREFERENCES.items()]
        (profile / "user.js").write_text("\n".join(lines))
        self.process = subprocess.Popen(
            [program, "--marionette", "--remote-allow-system-access", "--profile", profile],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath, "HOME": str(profile), "LP_NUM_THREADS": "0"} | display,
        )
        port = profile / "MarionetteActivePort"
        eventually(lambda: port.exists() and port.read_text())
        address = ("127.0.0.1", int(port.read_text()))
        with socket.create_connection(address, PATIENCE) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.ask("WebDriver:NewSession")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.process.terminate()
        self.process.wait(PATIENCE)

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def run(self, script):
        return self.ask("WebDriver:ExecuteScript", script=f"return {script}", args=[])

    def in_window(self, script):
        """In Firefox's own window, around the page."""
        self.ask("Marionette:SetContext", value="chrome")
        self.ask("WebDriver:ExecuteScript", script=script, args=[])
        self.ask("Marionette:SetContext", value="content")

    def visit(self, url, width, height):
        """A window cannot be as narrow as a telephone, but the page in it can."""
        self.ask("WebDriver:SetWindowRect", x=0, y=0, width=1300, height=1100)
        self.in_window(f"gBrowser.selectedBrowser.style = 'width: {width}px; height: {height}px'")
        self.ask("WebDriver:Navigate", url=url)

    def prefer(self, scheme):
        key = "layout.css.prefers-color-scheme.content-override"
        self.in_window(f"Services.prefs.setIntPref('{key}', {int(scheme == 'light')})")

    def point(self, kind, paths):
        def steps(first, *others):
            moves = [{"type": "pointerMove", "x": x, "y": y} for x, y in (first, *others)]
            down, up = ({"type": name, "button": 0} for name in ("pointerDown", "pointerUp"))
            return [moves[0], down, *moves[1:], up]

        source = {"type": "pointer", "parameters": {"pointerType": kind}}
        actions = [source | {"id": f"{kind}{n}", "actions": steps(*p)} for n, p in enumerate(paths)]
        self.ask("WebDriver:PerformActions", actions=actions)

    def click(self, x, y):
        self.point("mouse", [[(x, y)]])

    def touch(self, *fingers):
        self.point("touch", fingers)

    def screenshot(self):
        return self.ask("WebDriver:TakeScreenshot", full=False)

    def printed(self):
        return base64.b64decode(self.ask("WebDriver:Print"))
