"""report.html, in a browser."""

import re
import shutil
from pathlib import Path

import pytest
from molecules import molecule, read_json
from pictures import answer_of
from support import mlmm

PROBE = """
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
function pictureOf(scene, frame) {
  byId("scene").selectedIndex = scene;
  byId("scene").onchange();
  byId("frame").value = frame;
  byId("frame").oninput();
  return canvas.toDataURL();
}
const answer = {
  verdict: byId("verdict").textContent,
  subject: byId("subject").textContent,
  methods: byId("methods").textContent,
  scenes: texts("option"),
  moves: figure.scenes.map((_, i) => pictureOf(i, 0) !== pictureOf(i, 5)),
  atoms: targets.map((target) => target.describe()).sort(),
  checks: texts("#checks td:first-child"),
  barriers: texts("#barriers td"),
  stages: texts("#timings td:first-child"),
  sources: texts("#references li"),
  images: document.images.length,
  hidden: texts("section[hidden] h2"),
};
"""


@pytest.mark.once
def test_the_report_shows_the_summary_and_moves():
    name = shutil.copy(molecule("hcn"), "<img src=x onerror=alert(1)>.xyz")
    mlmm("-i", name, molecule("hnc"), "-q", 0, "--max-nodes", 8, "--tsopt", "--thermo", "-o", "out")
    summary, page = read_json("out/summary.json"), Path("out/report.html").read_text()
    shown = answer_of(page, PROBE)
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=", page)
    assert shown["verdict"] == summary["verdict"] and shown["subject"].startswith(name)
    assert shown["moves"] == [True] * 3 and "imaginary mode" in shown["scenes"][1]
    assert shown["atoms"] == ["atom 1 (C)", "atom 2 (N)", "atom 3 (H)"]
    assert shown["checks"] == ["✓ passed"] * len(summary["checks"]) and shown["hidden"] == [
        "Conformers",
        "Warnings",
    ]
    assert f"{summary['rate_limiting_step']['barrier_kcal']:.2f}" in shown["barriers"]
    assert shown["images"] == 3 and "seg_01/irc" in shown["stages"]
    assert f"[{len(shown['sources'])}]" in shown["methods"] and "GFN2-xTB [1]" in shown["methods"]
