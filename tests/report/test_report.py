"""The pages in Chromium and Firefox, against their summaries and structures."""

import contextlib
import functools
import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import numpy as np
import parmed
import pytest
from amber import chloride_substitution
from molecules import distance, molecule, read_json
from PIL import Image
from sampling import rotor
from support import (
    KCAL,
    atom_lines,
    eventually,
    mlmm,
    need,
    pdb_positions,
    write_lines,
    xyz_positions,
)

PHONE = (390, 800)
PEPTIDE = "NSER ALA LYS MET PRO GLY VAL ALA ALA ALA ALA ALA CASP"
RADII = {"O": 0.66, "Cl": 1.02}  # Å, of Cordero et al.
MARKUP = "<img src=x onerror=errors.push(1)>&amp;"
REFUSES = """from ase.calculators.calculator import Calculator
class Broken(Calculator):
    implemented_properties = ("energy", "forces")
    def calculate(self, atoms, *_):
        start = vars(self).setdefault("start", atoms.positions.copy())
        if abs(atoms.positions - start).max() > 0.02:
            raise ValueError("</script><b>" + "unbroken" * 12)
        self.results = {"energy": 0, "forces": 0 * atoms.positions}
def get_calculator(**_): return Broken()"""
LEVELS = {
    "mlip": "Energy",
    "gibbs_mlip": "Free energy",
    "refined": "Refined energy",
    "gibbs_refined": "Refined free energy",
}


def words_for(kind, peptide, run):
    isomers = ["-i", shutil.copy(molecule("hcn"), f"{MARKUP}.xyz"), molecule("hnc"), "-q", 0]
    match kind:
        case "verified":
            return [
                "all",
                "-i",
                "layered.pdb",
                *chloride_substitution(PEPTIDE, shell=4, movable=4.5),
                "--tsopt",
            ]
        case "residues":
            return ["residues", "--from", run("verified")[0], "--out-json"]
        case "screen":
            return ["screen", "--from", run("verified")[0], "--mutations", "K3A", "--out-json"]
        case "refined":
            return ["all", *isomers, "--max-nodes", 8, "--thermo", "--refine", "gfn1"]
        case "unrefined":
            return ["all", *isomers, "--refine", "gfn1", "--refine-max-gradients", 0]
        case "partial":
            return ["all", *isomers, "--max-nodes", 8, "--max-cycles", 2]
        case "failed":
            return ["all", *peptide.args, "-s", "[('SER,2,OG','SER,2,HG',1.05)]"]
        case "broken":
            code = write_lines("broken.py", [REFUSES])
            return ["all", *peptide.args, "-s", "[('SER,2,OG','SER,2,HG',2)]", "--calc-file", code]
    limits = ["--window-time-ps", 1, "--target-error", 0.01, "--max-time-ps", 10, "--replicas", 2]
    return ["pmf", *rotor(), *limits, "--out-json"]


@pytest.fixture(scope="module")
def run_of(tmp_path_factory, peptide):
    """The directory and the summary of each kind of run, which is made once."""

    @functools.cache
    def run(kind):
        directory = tmp_path_factory.mktemp(kind)
        with contextlib.chdir(directory), mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
            mlmm(*words_for(kind, peptide, run), "-o", "out", code=(0, 1, 4))
        return directory / "out", read_json(directory, "out/summary.json")

    return run


def figure(value, decimals=2):
    return f"{value:z.{decimals}f}".replace("-", "−")


def numbers_in(text):
    return [float(word.replace("−", "-")) for word in re.findall(r"−?\d+\.\d+", text)]


def stage_of(browser):
    """The structure's picture, as [row][column][RGB]."""
    browser.settle()
    browser.middle_of(".stage")
    box = browser.evaluate("document.querySelector('.stage').getBoundingClientRect().toJSON()")
    corners = [round(box[side]) for side in ("left", "top", "right", "bottom")]
    return np.asarray(browser.picture().crop(corners), dtype=int)[3:-3, 3:-3]


def n_green(picture):
    """The pixels of the QM region's carbons."""
    return (picture[..., 1] - picture[..., [0, 2]].max(axis=2) > 30).sum()


def check_text(browser, summary):
    (subject,) = browser.texts("#subject")
    assert subject.startswith(f"{Path(summary['input_file']).name} · {summary['level']}")
    assert browser.texts("#verdict") == [summary["verdict"]]
    assert bool(browser.texts("#verdict.success")) == (summary["status"] == "success")
    assert browser.texts("#hint") == [f"What to do: {h}." for h in [summary.get("hint")] if h]
    assert browser.texts("#checks li") == [
        f"{'✓' if c['passed'] else '✗'} {c['name']}: {c['detail']}" for c in summary["checks"]
    ]
    assert browser.texts(".warning") == summary["warnings"]
    assert browser.texts("#methods") == [summary["methods"]]
    assert browser.texts("ol a") == [f"doi:{source['doi']}" for source in summary["references"]]
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")


def check_energies(browser, summary):
    rows = browser.rows()
    for step in summary["post_segments"]:
        for key in LEVELS.keys() & step.keys():
            values = [figure(step[key][name]) for name in ("barrier_kcal", "delta_kcal")]
            assert [step["tag"], LEVELS[key], *values] in rows
    best = summary["energy_diagrams"][-1]["energies_kcal"]
    assert browser.texts(".levels .textpoint") == [figure(value, 1) for value in best]
    assert len(browser.texts(".levels .legendtext")) == len(summary["energy_diagrams"])


def check_state(browser, level, state, name):
    """The viewer is at that state of a step, whose entry in the summary is `level`."""
    (reading,) = browser.texts(".viewer output")
    lengths = [bond["angstrom"][state] for bond in level["reacting_distances"]]
    energy = level.get("mlip", level)["energies_kcal"][["R", "TS", "P"].index(state)]
    assert reading.startswith(name)
    assert numbers_in(reading) == pytest.approx([energy, *lengths], abs=0.008)
    assert numbers_in(" ".join(browser.texts(".stage .change"))) == numbers_in(reading)[1:]


@pytest.mark.once
def test_a_verified_run_by_touch_on_a_telephone(browser, run_of):
    out, summary = run_of("verified")
    (step,) = summary["post_segments"]
    browser.open(out / "report.html", *PHONE)
    assert summary["status"] == "success"
    check_text(browser, summary)
    check_energies(browser, summary)
    check_state(browser, step, "TS", "Transition state")
    assert browser.texts(".viewer .annotation") == ["Transition state"]
    assert "MET 4" in browser.texts(".stage .residue")
    changes = browser.evaluate("document.querySelector('.viewer').viewer.stage.state.changes")
    assert [bond["whole"] for bond in changes] == [False, False]
    contacts = [row[3] for row in browser.rows() if row[1] == "H bond"]
    labels = numbers_in(" ".join(browser.texts(".stage .contact")))
    assert labels and all(min(abs(float(c) - label) for c in contacts) < 0.011 for label in labels)

    at_top = stage_of(browser)
    browser.tap(".viewer .scatterlayer .trace:nth-child(2) .point", -1)
    browser.until("document.querySelector('output').textContent.startsWith('Product')")
    check_state(browser, step, "P", "Product")
    at_end = stage_of(browser)
    assert n_green(at_top) > 100 and (at_end != at_top).mean() > 0.01
    browser.pinch_open(".stage")
    assert n_green(stage_of(browser)) > 1.2 * n_green(at_end)


@pytest.mark.once
def test_a_refined_run_with_the_mouse_in_the_dark_and_in_print(browser, run_of):
    need(shutil.which("pdftoppm"), "Poppler")
    out, summary = run_of("refined")
    (step,) = summary["post_segments"]
    browser.prefer("dark")
    browser.open(out / "report.html", 720, 600)
    check_text(browser, summary)
    check_energies(browser, summary)
    assert browser.texts("#subject")[0].endswith("refined to GFN1-xTB")
    check_state(browser, step["refined"], "TS", "Transition state")
    assert np.median(stage_of(browser)) < 50
    browser.click(*browser.middle_of(".viewer .scatterlayer .trace:nth-child(2) .point"))
    browser.until("document.querySelector('output').textContent.startsWith('Reactant')")
    check_state(browser, step["refined"], "R", "Reactant")

    Path("a.pdf").write_bytes(browser.printed())
    browser.prefer("light")
    subprocess.run(["pdftoppm", "-r", "50", "-singlefile", "-png", "a.pdf", "a"], check=True)
    page = pixels_of("a.png")
    assert np.median(page) == 255 and (page.max(axis=2) < 60).mean() < 0.03 and n_green(page) > 50
    text = subprocess.check_output(["pdftotext", "a.pdf", "-"], text=True)
    assert "Distance along the path" in text and "Timings" in text and "Play" not in text


def pixels_of(path):
    return np.asarray(Image.open(path).convert("RGB"), dtype=int)


@pytest.mark.once
def test_an_unconverged_path_has_no_transition_state(browser, run_of):
    out, summary = run_of("partial")
    browser.open(out / "report.html", *PHONE, with_webgl=False)
    assert "no WebGL" in browser.texts(".stage")[0]
    assert summary["status"] == "partial" and not summary["energy_diagrams"][0]["converged"]
    check_text(browser, summary)
    check_energies(browser, summary)
    assert browser.texts(".viewer .annotation") == ["Highest image, not converged"]
    assert browser.texts(".levels .xtick") == ["R", "top, not converged", "P"]
    barrier = summary["rate_limiting_step"]["barrier_kcal"]
    assert numbers_in(browser.texts("output")[0])[0] == pytest.approx(barrier, abs=0.006)


@pytest.mark.once
def test_a_failed_run_is_readable_on_a_telephone(browser, run_of):
    out, summary = run_of("broken")
    browser.open(out / "report.html", *PHONE)
    check_text(browser, summary)
    assert "</script><b>unbroken" in summary["verdict"] and summary["error"].endswith(
        summary["hint"]
    )
    assert "SER 2" in browser.texts(".stage .residue") and not browser.texts(".plot")
    with_cartoon = stage_of(browser)
    browser.tap("input[name=protein]")
    assert (stage_of(browser) != with_cartoon).mean() > 0.005


@pytest.mark.once
def test_a_free_energy_profile(browser, run_of):
    out, summary = run_of("profile")
    browser.open(out / "report.html", 800, 700, with_webgl=False)
    check_text(browser, summary)
    barrier = f"{summary['barrier_kcal']:.2f} ± {summary['barrier_error_kcal']:.2f} kcal/mol"
    assert ["Barrier, ΔG‡", barrier] in browser.rows()
    curves = "document.querySelector('.viewer .plot').data.map(({ x, y }) => [x, y])"
    lower, upper, curve, windows, *_ = map(np.array, browser.evaluate(curves))
    x, y, error = np.loadtxt(out / "profile.csv", delimiter=",", skiprows=1).T
    assert curve == pytest.approx(np.array([x, y]), abs=2e-4)
    assert (upper[1] - lower[1]) / 2 == pytest.approx(np.minimum(error, 10), abs=2e-4)
    replicas = np.loadtxt(out / "windows.csv", delimiter=",", skiprows=1)[:, -1]
    assert len(replicas) == summary["n_windows"]
    assert windows.shape[1] == sum(replicas == 1) == len(browser.texts(".lines .trace"))
    top = xyz_positions(out / "top.xyz")
    lengths = [distance(top, i, i + 1) for i in range(3)]
    (reading,) = browser.texts("output")
    assert reading.startswith("Top") and numbers_in(reading)[1:] == pytest.approx(
        lengths, abs=0.007
    )


@pytest.mark.once
def test_residues_are_coloured_by_their_effect(browser, run_of):
    out, summary = run_of("residues")
    browser.open(out / "report.html", *PHONE)
    check_text(browser, summary)
    effects = {
        f"{each['name']} {each['number']}": each["delta_barrier_kcal"]
        for each in summary["residues"]
    }
    cells = {row[0]: row[1] for row in browser.rows()}
    leading, largest = next(iter(effects.items()))
    assert float(cells[leading]) == pytest.approx(largest, abs=0.006)
    labels = [text.rpartition(" ") for text in browser.texts(".stage .residue") if "." in text]
    assert leading in [name for name, _, _ in labels]
    for name, _, value in labels:
        assert numbers_in(value) == pytest.approx([effects[name]], abs=0.051)
    atoms = "document.querySelector('.viewer').viewer.stage.model.selectedAtoms({ elem: 'C' })"
    colours = set(browser.evaluate(f"{atoms}.map((atom) => atom.color)"))
    sides = {np.sign((colour >> 16) - (colour & 255)) for colour in colours - {0x2FA84F}}
    assert sides - {0} == {np.sign(effects["LYS 3"])}  # orange is positive, as its bar is


@pytest.mark.once
def test_a_screen(browser, run_of):
    out, summary = run_of("screen")
    browser.open(out / "report.html", *PHONE)
    check_text(browser, summary)
    (variant,) = summary["variants"]
    barrier = f"{variant['conformers'][0]['barrier_kcal']:.1f}"
    assert ["K3A", variant["verdict"], barrier] in browser.rows()
    assert 300 < browser.evaluate("document.images[0].width") < PHONE[0]


@pytest.mark.once
def test_a_trajectorys_profile_gives_values_and_zooms_by_touch(browser):
    energies = [-5.07, -5.05, -5.02, -5.09]
    write_lines("t.xyz", [line for e in energies for line in ("1", str(e), "H 0 0 0")])
    mlmm("trj2fig", "-i", "t.xyz", "-o", "a.html")
    browser.open("a.html", *PHONE)
    browser.tap(".point", 2)
    browser.until("!!document.querySelector('.hovertext')")
    assert browser.texts(".hovertext tspan") == ["Frame: 2", f"ΔE (kcal/mol): {0.05 * KCAL:.6f}"]
    browser.tap("[data-title='Zoom in']")
    browser.until("document.querySelector('.plot').layout.xaxis.range[0] > 0")


@pytest.mark.once
@pytest.mark.parametrize("n_axes", [2, 3])
def test_a_landscape_has_its_points(chromium, n_axes):
    names = "ijk"[:n_axes]
    head = [*names, *(f"d{a + 1}_A" for a in range(n_axes)), "energy_hartree", "bias_converged"]
    grid = list(itertools.product(*[range(3 + a) for a in range(n_axes)]))[:-1]
    rows = [
        [*i, *(1 + v / 10 for v in i), np.dot(i, i) / KCAL, i[0] != 1 or i[1] != 0] for i in grid
    ]
    write_lines("s.csv", [",".join(map(str, row)) for row in [head, *rows]])
    mlmm(f"scan{n_axes}d", "--csv", "s.csv", "-o", "out")
    chromium.open(next(Path("out").glob("*.html")), *PHONE)
    _, sound, doubtful = chromium.evaluate("document.querySelector('.plot').data")
    assert len(sound["x"]) > 5 and set(doubtful["x"]) == {1.1} and set(doubtful["y"]) == {1}
    for text in sound["hovertext"] + doubtful["hovertext"]:
        *place, energy = numbers_in(text)
        assert energy == pytest.approx(sum(100 * (value - 1) ** 2 for value in place), abs=0.01)
    picture = np.asarray(chromium.picture(), dtype=int)[:600]
    coloured = np.argwhere(np.ptp(picture, axis=2) > 12)
    coloured = coloured[coloured[:, 0] > 100]
    assert len(coloured) > 3000  # far more than the dots alone
    chromium.touch([coloured[len(coloured) // 2, ::-1].tolist()])
    *place, energy = numbers_in(" ".join(eventually(lambda: chromium.texts(".hovertext tspan"))))
    assert energy == pytest.approx(sum(100 * (value - 1) ** 2 for value in place), abs=0.01)


def is_hydrogen_bond(donor, hydrogen, chlorine):
    back, on = donor - hydrogen, chlorine - hydrogen
    angle = np.degrees(np.arccos(back @ on / np.linalg.norm(back) / np.linalg.norm(on)))
    return np.linalg.norm(on) < 2.5 + RADII["Cl"] - RADII["O"] and angle > 120


def test_the_tables_distances_are_those_of_the_structures(run_of):
    out, _ = run_of("verified")
    files = [out / f"segments/seg_01/{name}.pdb" for name in ("reactant", "ts", "product")]
    states = np.array([pdb_positions(path) for path in files])
    lines = atom_lines(files[0])
    names = [" ".join([s[17:20].strip(), s[22:26].strip(), s[12:16].strip()]) for s in lines]
    page = (out / "report.html").read_text()
    rows = re.findall(
        r"<tr><td>([^<]*) \u2013 ([^<]*)</td>\s*<td>([^<]*)</td>(.*?)</tr>", page, re.S
    )
    for a, b, _, cells in rows:
        lengths = distance(states, names.index(a), names.index(b))
        assert numbers_in(cells) == pytest.approx(lengths, abs=0.007)
    assert sorted(kind for _, _, kind, _ in rows if kind != "H bond") == ["breaks", "forms"]
    # Whatever points a polar hydrogen at either chlorine is listed, and nothing else.
    expected = {
        (names[chlorine], names[donor.idx])
        for chlorine, name in enumerate(names)
        if name.endswith(("Cl-", "SD"))
        for bond in parmed.load_file(str(out.parent / "s.parm7")).bonds
        for donor, hydrogen in itertools.permutations([bond.atom1, bond.atom2])
        if donor.atomic_number in (7, 8) and hydrogen.atomic_number == 1
        for x in states
        if is_hydrogen_bond(x[donor.idx], x[hydrogen.idx], x[chlorine])
    }
    assert expected == {(a, b) for a, b, kind, _ in rows if kind == "H bond"} != set()


@pytest.mark.parametrize(
    ("kind", "told", "untold"),
    [
        ("verified", "microiterations|gave the product|path was found|followed down", "but "),
        ("partial", "path was sought|did not converge", "was found|climbing|transition state"),
        ("failed", "scan was run", "gave the product|growing string|transition state"),
        ("broken", "stopped before any search", "scan|microiterations|path"),
    ],
)
def test_the_methods_tell_what_was_done(run_of, kind, told, untold):
    out, summary = run_of(kind)
    assert all(phrase in summary["methods"] for phrase in told.split("|"))
    assert not re.search(untold, summary["methods"])
    assert ("not converged" in (out / "summary.log").read_text()) == (kind == "partial")
    page = (out / "report.html").read_text()
    assert "University of Pittsburgh" in page and "Plotly" in page  # their licences


def test_a_run_that_could_not_be_refined_does_not_say_that_it_was(run_of):
    out, summary = run_of("unrefined")
    assert summary["status"] == "partial" and "“seg_01 refinement” failed" in summary["methods"]
    for name in "report.html", "summary.log":
        assert "efined to" not in (out / name).read_text()
