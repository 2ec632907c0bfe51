"""Headless Chromium, driven through its debugging pipe, and what it makes of a canvas's page."""

import base64
import io
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

FLAGS = """--headless --no-sandbox --disable-gpu --enable-unsafe-swiftshader --remote-debugging-pipe
--no-first-run --disable-background-networking --disable-component-update --no-proxy-server"""
PATIENCE = 120  # seconds; only so that a hang fails
CELL = 8  # pixels; ROOT and the browser have different fonts, and place a text that far apart
CONTRAST = 60  # of 255, between a pixel and the next


class Browser:
    """No name resolves for it."""

    def __init__(self, profile: Path) -> None:
        self.process = subprocess.Popen(
            [
                *["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "chromium"],
                *FLAGS.split(),
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={profile.absolute()}",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread = b""
        self.session: dict[str, str] = {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate(timeout=PATIENCE)  # it leaves when its pipe closes

    def ask(self, method: str, **params: object) -> Any:
        source, sink = self.process.stdout, self.process.stdin
        assert source and sink
        message = {"id": 1, "method": method, "params": params, **self.session}
        sink.write(json.dumps(message).encode() + b"\0")
        sink.flush()
        while True:
            while b"\0" not in self.unread:
                self.unread += os.read(source.fileno(), 1 << 20) or b"\0"
            text, _, self.unread = self.unread.partition(b"\0")
            if "id" in (reply := json.loads(text)):
                return reply.get("result", {})

    def evaluate(self, script: str) -> Any:
        reply = self.ask(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        return reply.get("result", {}).get("value")

    def wait_for(self, script: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(script):
            if time.monotonic() > deadline:
                raise TimeoutError(script)
            time.sleep(0.05)

    def shows(self, selector: str, text: str) -> None:
        self.wait_for(f"document.querySelector('{selector}')?.textContent.includes({text!r})")

    def page_of(self, canvas: dict[str, str]) -> Image.Image:
        """Of a canvas in a result, at the size of its PNG."""
        with Image.open(canvas["path"]) as png:
            width, height = png.size
        size = {"width": width + 400, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.ask("Emulation.setDeviceMetricsOverride", **size)
        self.ask("Page.navigate", url=canvas["url"])
        number = canvas["url"].partition("#")[2]
        self.wait_for(
            f"""location.href == "{canvas["url"]}" && fetch("index.json").then(r => r.json()).then(
            i => i.canvases.find(c => c.number == {number}).version == drawing.dataset.shown)"""
        )
        box = {"x": self.evaluate("drawing.offsetLeft"), "y": 0, "width": width, "height": height}
        shot = self.ask("Page.captureScreenshot", clip=box | {"scale": 1})
        return Image.open(io.BytesIO(base64.b64decode(shot["data"]))).convert("RGB")

    def has_3d_view(self) -> bool:
        """JSROOT shows one through a camera of its own."""
        script = """(() => { let found = false;
            JSROOT.getElementCanvPainter(drawing.firstChild)
                .forEachPainterInPad((painter) => { found ||= !!painter.mode3d; });
            return found; })()"""
        return bool(self.evaluate(script))

    def is_interactive(self) -> bool:
        """And not the PNG, which the page falls back on."""
        return not self.evaluate("!!document.querySelector('main > img')")


def _ink(image: Image.Image) -> Image.Image:
    pixels = np.asarray(image.convert("RGB"), dtype=int)
    edges = np.abs(pixels[1:, 1:] - pixels[:-1, :-1]).max(axis=2) > CONTRAST
    return Image.fromarray(edges.astype(np.float32)).reduce(CELL)


def missing_ink(original: Image.Image, copy: Image.Image) -> float:
    """The share of the original's lines, letters and edges that has none near it in the copy."""
    cells = np.asarray(_ink(original)) > 0
    near = np.asarray(_ink(copy).filter(ImageFilter.MaxFilter(3))) > 0
    return int((cells & ~near).sum()) / max(int(cells.sum()), 1)
