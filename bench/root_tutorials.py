"""ROOT's own tutorials, in plain ROOT and through Retort: the verdicts must agree.

The plain verdict is that of ROOT's test suite: status 0, and no error on standard error. Through
Retort a script is one cell. A macro is run with .x, or pasted into a cell and called there. Each
starts in a new session and an empty directory, so the few that read another's output fail.

Chromium then opens each canvas's page, which must have ink wherever the PNG has, unless it is a
view in 3D. The two are left side by side in build/bench/canvases, the PNG on the left.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from chromium import Browser, missing_ink
from measure import BUILD
from PIL import Image
from root_server import root_server

TUTORIALS = Path(sys.prefix, "tutorials")
SCRIPTS = """
hsimple hist/hist001_TH1_fillrandom hist/hist010_TH1_two_scales hist/hist029_TRatioPlot_simple
hist/hist031_TRatioPlot_residual_fit math/fit/combinedFit math/fit/multifit math/fit/fitConvolution
math/fit/NumericalMinimization io/tree/staff analysis/dataframe/df001_introduction
analysis/dataframe/df004_cutFlowReport analysis/dataframe/df026_AsNumpyArrays
roofit/roofit/rf101_basics roofit/roofit/rf201_composite roofit/roofit/rf503_wspaceread
"""
PASTED = """
hsimple hist/hist004_TH1_labels hist/hist013_TH1_rebin hist/hist019_TH2_projection
hist/hist023_THStack_simple hist/hist057_TExec_th1 hist/hist102_TH2_contour_list
math/fit/FittingDemo math/fit/Ifit math/fit/langaus math/fit/combinedFit math/fit/fitExclude
io/tree/tree104_tree io/tree/tree105_tree io/tree/tree121_hvector
analysis/dataframe/df002_dataModel analysis/dataframe/df022_useKahan
roofit/roofit/rf102_dataimport roofit/roofit/rf501_simultaneouspdf
"""
EXECUTED = """
hist/hist000_TH1_first hist/hist003_TH1_draw hist/hist020_TH2_draw hist/hist037_TH2Poly_boxes
math/fit/fit2 math/fit/fitLinear math/fit/ConfidenceIntervals io/tree/tree109_friend
io/tree/tree114_circular io/tree/tree500_cernbuild analysis/dataframe/df003_profiles
roofit/roofit/rf601_intminuit roofit/roofit/rf503_wspaceread
"""
PAIRS = BUILD / "bench" / "canvases"
MOST_MISSING = 0.05
ERROR = re.compile(r"Error in <|: error:|segmentation violation")


def passes_in_plain_root(path: Path) -> bool:
    root = [str(Path(sys.prefix, "bin/root")), "-l", "-b", "-q"]
    command = [*([sys.executable, "-u"] if path.suffix == ".py" else root), str(path)]
    with tempfile.TemporaryDirectory() as directory:
        done = subprocess.run(
            command,
            cwd=directory,
            env={**os.environ, "ROOT_BATCH": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    # ROOT's status is whatever a macro returns, and hsimple returns a pointer.
    has_ended_well = done.returncode == 0 or (path.name == "hsimple.C" and done.returncode > 0)
    return has_ended_well and not ERROR.search(done.stderr)


def page_matches(browser: Browser, canvas: dict[str, str], name: str) -> bool:
    page, png = browser.page_of(canvas), Image.open(canvas["path"])
    pair = Image.new("RGB", (2 * png.width, png.height))
    pair.paste(png)
    pair.paste(page, (png.width, 0))
    pair.save(PAIRS / f"{name}.png")
    missing = missing_ink(png, page)
    if not browser.is_interactive():
        print(f"  {name}: the page has only the picture")
    elif browser.has_3d_view():
        print(f"  {name}: in 3D, with {missing:.0%} of the ink elsewhere; compare it by eye")
    elif missing > MOST_MISSING:
        print(f"  {name}: {missing:.0%} of the ink is MISSING")
        return False
    return True


def through_retort(
    browser: Browser, name: str, tool: str, code: str
) -> tuple[bool, str, list[bool]]:
    """The verdict, the error or the number of pictures, and whether each page matches."""
    with root_server() as (client, _):
        result = client.call(tool, code=code)
        canvases = enumerate(result.get("canvases", []), 1)
        pages = [page_matches(browser, canvas, f"{name}-{i}") for i, canvas in canvases]
    warnings = [m["text"] for m in result["messages"] if m["location"] == "Retort"]
    return result["ok"], " ".join([result["error"] or f"{len(pages)} pictures", *warnings]), pages


def cases() -> list[tuple[Path, str, str]]:
    """Each tutorial, with the tool and the code that run it."""
    scripts = [TUTORIALS / f"{name}.py" for name in SCRIPTS.split()]
    pasted = [TUTORIALS / f"{name}.C" for name in PASTED.split()]
    executed = [TUTORIALS / f"{name}.C" for name in EXECUTED.split()]
    return (
        [(path, "root_python", path.read_text()) for path in scripts]
        + [(path, "root_cpp", f"{path.read_text()}\n{path.stem}();") for path in pasted]
        + [(path, "root_cpp", f".x {path}") for path in executed]
    )


def compare(browser: Browser) -> None:
    verdicts, pages = [], []
    for path, tool, code in cases():
        expected = passes_in_plain_root(path)
        found, remark, matches = through_retort(browser, path.name, tool, code)
        pages += matches
        verdicts.append((expected, found))
        word = "DIFFERS" if found != expected else "passes" if found else "fails in both"
        print(f"  {path.name:<36} {word:<14} {' '.join(remark.split())[:200]}", flush=True)
    n_same = sum(expected == found for expected, found in verdicts)
    n_failing = verdicts.count((False, False))
    print(f"  {n_same} of {len(verdicts)} verdicts agree; {n_failing} of those are failures")
    print(f"  {sum(pages)} of {len(pages)} pages pass")
    if n_same < len(verdicts) or not all(pages):
        raise SystemExit("A tutorial's verdict or page differs")


def run() -> None:
    PAIRS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as profile, Browser(Path(profile)) as browser:
        compare(browser)
