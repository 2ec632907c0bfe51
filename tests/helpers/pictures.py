"""Looking at figures: as pixels, and as pages in headless Chromium."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image
from support import PATIENCE, need

# Runs after the page's own script, and uses it as a reader would.
PROBE = """
const picture = () => canvas.toDataURL();
const fire = (type, x, y, more) => {
  const box = canvas.getBoundingClientRect();
  const Kind = type === "wheel" ? WheelEvent : PointerEvent;
  canvas.dispatchEvent(new Kind(type, { clientX: box.left + x, clientY: box.top + y, ...more }));
};
const tips = () => targets.map(({ x, y }) => (fire("pointermove", x, y), tip.textContent));
const first = picture();
const answer = { title: document.title, tips: tips() };
fire("wheel", 400, 300, { deltaY: -100 });
const zoomed = picture();
fire("pointerdown", 400, 300, { buttons: 1 });
fire("pointermove", 450, 320, { buttons: 1 });
Object.assign(answer, { zooms: zoomed !== first, drags: picture() !== zoomed });
document.getElementById("reset").click();
answer.resets = picture() === first;
const level = document.getElementById("level");
if (level) {
  level.value = level.max;
  level.dispatchEvent(new Event("input"));
  answer.all_tips = tips();
}
"""


def answer_of(page, probe):
    """Runs `probe` after the page's own script, and returns its `answer`. No script may fail."""
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    need(browser, "Chromium")
    probed = Path("probed.html").resolve()
    watch = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
    tell = 'document.getElementById("answer").textContent = JSON.stringify({ ...answer, errors });'
    watched = page.replace("<script>", watch + "<script>", 1)
    probed.write_text(f'{watched}<pre hidden id="answer"></pre><script>{probe}{tell}</script>')
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    profile = f"--user-data-dir={probed.parent}/browser"
    dom = subprocess.run(
        [browser, *flags.split(), "--window-size=1000,800", profile, probed.as_uri()],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=True,
    ).stdout
    answer = json.loads(html.unescape(re.search(r'id="answer">(.*?)</pre>', dom)[1]))
    assert answer["errors"] == []
    return answer


def use_page(path):
    """Checks that a figure stands alone and answers the pointer; returns what it showed."""
    page = Path(path).read_text()
    assert not re.search(r"https?:|src=|href=|import\b|fetch\b", page)
    answer = answer_of(page, PROBE)
    assert answer["zooms"] and answer["drags"] and answer["resets"]
    return answer


def pixels(path):
    """[row][column][RGB], after checking that no ink touches the edge."""
    image = np.asarray(Image.open(path).convert("RGB"), dtype=int)
    border = [image[:8], image[-8:], image[:, :8], image[:, -8:]]
    assert all(strip.min() > 240 for strip in border) and image.min() < 30
    return image


def runs(mask):
    """The first and last index of each run of true values."""
    return np.flatnonzero(np.diff(np.r_[0, mask, 0])).reshape(-1, 2) - (0, 1)
