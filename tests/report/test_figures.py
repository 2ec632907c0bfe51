"""trj2fig and energy-diagram."""

import base64
import io
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pictures import pixels, runs
from support import KCAL, mlmm, need, refusal, summary_of, write_lines

ENERGIES = [-5.07, -5.05, -5.02, -5.09]
BLUE = (0x00, 0x72, 0xB2)


def trajectory(comments, path="t.xyz"):
    frames = [
        ["2", comment, "H 0 0 0", f"H 0 0 {0.7 + 0.1 * i}"] for i, comment in enumerate(comments)
    ]
    return write_lines(path, [line for frame in frames for line in frame])


def table(*words):
    mlmm("trj2fig", "-i", "t.xyz", "-o", "t.csv", *words)
    header = Path("t.csv").read_text().splitlines()[0]
    return header, np.loadtxt("t.csv", delimiter=",", skiprows=1, ndmin=2).T


def words_in(pdf):
    """Each word of a PDF file with its box: left, top, right, bottom."""
    need(shutil.which("pdftotext"), "Poppler")
    page = ElementTree.fromstring(subprocess.check_output(["pdftotext", "-bbox", pdf, "-"]))
    return [
        (word.text, [float(word.get(key)) for key in ("xMin", "yMin", "xMax", "yMax")])
        for word in page.findall(".//{*}word")
    ]


def assert_apart(words):
    for i, (text, a) in enumerate(words):
        for other, b in words[:i]:
            overlap = min(min(a[k + 2], b[k + 2]) - max(a[k], b[k]) for k in (0, 1))
            assert overlap < 0.5, (text, other)


@pytest.mark.parametrize(
    ("words", "column", "zero", "scale"),
    [
        ([], "delta_kcal", -5.07, KCAL),
        (["--reverse-x"], "delta_kcal", -5.09, KCAL),
        (["-r", "2", "--unit", "hartree"], "delta_hartree", -5.02, 1),
        (["-r", "None"], "energy_kcal", 0, KCAL),
    ],
)
def test_the_table(words, column, zero, scale):
    trajectory(map(str, ENERGIES))
    header, (frames, energies, values) = table(*words)
    assert header == f"frame,energy_hartree,{column}"
    assert (list(frames), list(energies)) == ([0, 1, 2, 3], ENERGIES)
    assert values == pytest.approx((energies - zero) * scale, abs=1e-6)


@pytest.mark.parametrize(
    ("comment", "words", "code", "message"),
    [
        ("-5,07", [], 1, "frame 1 (from 0): its comment line, '-5,07', holds no energy"),
        ("1e300", [], 1, "cannot be drawn"),
        ("1.0", ["-r", 2], 2, "they run from 0 to 1"),
        ("1.0", ["b.gif"], 2, "b.gif: the suffix"),
        ("1.0", ["-b", "gfn1"], 2, "computed anew"),
        ("1.0", ["-m", 2], 1, "cannot have multiplicity 2"),
    ],
)
def test_a_bad_profile_writes_nothing(comment, words, code, message):
    path = trajectory(["0.5", comment])
    assert message in refusal("trj2fig", "-i", path, "-o", "a.png", *words, code=code)
    assert [p.name for p in Path().iterdir()] == [path]


@pytest.mark.parametrize("level", [["-q", 0], ["-q", 1, "-m", 2, "-b", "gfn1"]])
def test_energies_computed_anew_are_those_of_sp(level):
    lines = Path(trajectory(["", "1.0", ""])).read_text().splitlines()
    expected = summary_of("sp", "-i", write_lines("last.xyz", lines[-4:]), *level)["energy_au"]
    assert table(*level)[1][1][-1] == pytest.approx(expected, abs=1e-8)


def test_every_format_shows_the_profile():
    names = ["new/a.png", "a.JPG", "a.jpeg", "a.svg", "a.pdf"]
    mlmm("trj2fig", "-i", trajectory(map(str, ENERGIES)), *names)
    assert abs(pixels("new/a.png") - pixels("a.JPG")).mean() < 1
    assert ElementTree.parse("a.svg").getroot().tag.endswith("svg")
    assert {"−10", "30", "Frame", "ΔE", "(kcal/mol)"} <= {text for text, _ in words_in("a.pdf")}


def test_reversing_moves_the_peak():
    path = trajectory(["0.0", "1.0", "0.0", "0.0", "0.0"])
    for words, side in (([], -1), (["--reverse-x"], 1)):
        mlmm("trj2fig", "-i", path, *words)
        rows, columns = np.nonzero((pixels("energy.png") == BLUE).all(axis=2))
        assert np.sign(columns[rows.argmin()] - columns.mean()) == side


def test_levels_lie_at_their_values():
    values = np.array([0, 12.5, -4.3, 8.1])
    mlmm("energy-diagram", "-i", *values, "--out-json")
    blue = (pixels("energy_diagram.png") == BLUE).all(axis=2)
    heights = np.array([np.nonzero(blue[:, a:b])[0].mean() for a, b in runs(blue.any(axis=0))])
    slope, offset = np.polyfit(values, heights, 1)
    assert slope < -10 and heights == pytest.approx(slope * values + offset, abs=1)
    summary = json.loads(Path("result.json").read_text())
    assert (summary["status"], summary["n_points"]) == ("ok", 4)
    assert Path(summary["files"]["png"]).samefile("energy_diagram.png")


@pytest.mark.parametrize("seed", range(6))
def test_labels_are_whole_and_apart(seed):
    random = np.random.default_rng(seed)
    n = random.integers(2, 25)
    values = random.choice([0, -1234.5]) + random.normal(0, 10.0 ** random.integers(-5, 7), n)
    labels = [" ".join(["<b>&Wi‡"] * random.integers(1, 9)) for _ in values]
    words = ["-i", *values, "--label-x", *labels, "--label-y", "long " * random.integers(1, 30)]
    for name in ("d.pdf", "d.png"):
        mlmm("energy-diagram", *words, "-o", name)
    pixels("d.png")
    found = words_in("d.pdf")
    assert_apart(found)
    assert sum(text == "<b>&Wi‡" for text, _ in found) == " ".join(labels).count("‡")
    assert not any("-" in text for text, _ in found)


def test_the_ways_to_write_a_diagram():
    mlmm("energy-diagram", "-i", 0, -1.5, "-i", 2, "--label-x", "R", "TS 1", "P", "-o", "a.png")
    for values in ("[0, -1.5, 2]", "0 −1.5 2", "(0,-1.5,2)"):
        mlmm("energy-diagram", "-i", values, "--label-x", "['R', \"TS 1\", P]", "-o", "b.png")
        assert Path("a.png").read_bytes() == Path("b.png").read_bytes()
    mlmm("energy-diagram", "-i", 3, 3, "-o", "flat.pdf")
    assert {"S1", "S2", "3.00"} <= {text for text, _ in words_in("flat.pdf")}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["1"], "two levels"),
        (["0", "nan"], "'nan' is not a number"),
        (["0", "12,5"], "decimal marks"),
        (["0", "1", "--label-x", "R"], "1 labels for 2 energies"),
        (["0", "1", "--label-y", "y" * 201], "limit of 200"),
        (["0", "1", "-o", "d.html"], "suffix"),
        (range(101), "1 to 100 levels"),
    ],
)
def test_a_bad_diagram_writes_nothing(words, message):
    assert message in refusal("energy-diagram", "-i", *words, code=2)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("output", ["a.png", "a.svg"])
def test_the_tools_return_the_picture(serve, output):
    server = serve()
    for tool, arguments in {
        "plot_trajectory": {"input_trj_xyz": trajectory(map(str, ENERGIES))},
        "plot_energy_diagram": {"energies": "[0, 9]", "labels": ["R", "-P"]},
    }.items():
        assert server.call(tool, output_png=output, **arguments)["status"] == "ok"
        pixels(io.BytesIO(base64.b64decode(server.result["content"][1]["data"])))
        assert [path.name for path in Path().glob("*.??g") if path.suffix != ".log"] == [output]
        Path(output).unlink()
