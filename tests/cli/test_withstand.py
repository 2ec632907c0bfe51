"""Absurd counts, a full or read-only disk, awkward names, and a locale with a decimal comma."""

import json
import os
import re
import shutil
import subprocess
import time
import uuid
from html.parser import HTMLParser
from pathlib import Path

import pytest
from disk import Disk
from molecules import molecule
from support import BIN, mlmm, need, refusal, summary_of, write_lines

AWKWARD = "-a b'\"\n$(touch x)`touch x`<blink>,;%j\\ é"
FULL, READ_ONLY = "No space left on device", "Read-only file system"
HUGE = 2_000_000_000
TIMES = re.compile(rb"(seconds|elapsed)[^:]*: ?[^,}]*|DATE = .*|[\d.]+ s\b")
TIMINGS_TABLE = re.compile(rb"<h2>Timings</h2>.*?</table>", re.DOTALL)
HOLDS_TIMES = re.compile(r"^checkpoint/|\.npz$")  # in binary
GRID = "[(1,2,1.1,1.2),(1,3,1.0,1.1)]"


@pytest.fixture
def disk(tmp_path):
    need(shutil.which("unshare"), "unshare")
    own = Disk(tmp_path / "disk")
    try:
        if not own.is_mounted:
            pytest.skip("this system lets no user mount a tmpfs")
        yield own
    finally:
        own.close()


@pytest.fixture(scope="module")
def comma(tmp_path_factory):
    """The environment of a German user."""
    need(shutil.which("localedef") and Path("/usr/share/i18n/locales/de_DE").exists(), "locales")
    place = tmp_path_factory.mktemp("locale")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", place / "de_DE"], check=True)
    env = {"LOCPATH": str(place), "LC_ALL": "de_DE", "LANG": "de_DE"}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=env) == b"1,0"
    return env


def contents(folder):
    files = [p for p in Path(folder).rglob("*") if p.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def without_times(data):
    """The table of timings keeps its decimal points."""
    return TIMINGS_TABLE.sub(lambda m: re.sub(rb"\d+\.\d", b".", m[0]), TIMES.sub(b"", data))


def command(name, peptide, out, given=lambda path: path):
    """Words that write into the folder `out`. `given` may put each input somewhere else."""
    hcn, hnc = given(molecule("hcn")), given(molecule("hnc"))
    pdb, parm = given(peptide.pdb), given(peptide.parm)
    frames = given(write_lines("trj.xyz", [f"1\n{e}\nH 0 0 0" for e in (-1.5, -1.25, -1.75)]))
    stage = ["-q", 0, "--out-dir", out]
    figures = [f"--out={out}/a.{suffix}" for suffix in ("png", "svg", "html", "csv")]
    words = {
        "all": ["-i", hcn, "-i", hnc, "--max-nodes", 4, *stage],
        "scan2d": ["-i", hcn, "-s", GRID, *stage],
        "freq": ["-i", hcn, "--dump-hess", f"{out}/h.npz", "--out-json", *stage],
        "extract": ["-i", pdb, "-c", "SER", "-o", f"{out}/a.pdb"],
        "mm-parm": ["-i", pdb, "--out-prefix", f"{out}/a"],
        "oniom-export": ["-i", pdb, "--parm", parm, "-q", 0, "-o", f"{out}/a.com"],
        "trj2fig": ["-i", frames, *figures],
    }
    return [name, *words[name]]


@pytest.mark.once  # the sanitizers reserve terabytes
@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["scan3d", "-s", "[(1,2,1,2),(1,3,1,2),(2,3,1,2)]", "--max-step-size", 1e-3], "10000"),
        (["scan", "-s", "[(1,2,2)]", "--max-step-size", 1e-300], "limit is 1000"),
        (["path-opt", "-i", "hcn.xyz", "--max-nodes", HUGE], "limit of 200"),
        (["freq", "--n-frames", HUGE], "limit of 1000"),
        (["freq", "--temperature", 1e300], "temperature"),
        (["all", "--tsopt", "--thermo", "--freq-temperature", 1e-300], "temperature"),
        (["sp", "--freeze-atoms", f"1-{HUGE}"], f"no atom {HUGE}"),
        (["sp", "-q", -HUGE], "more than double"),
        (["opt", "--max-cycles", HUGE, "--stop-plateau-window", HUGE], None),
        (["freq", "--max-write", HUGE], None),
    ],
)
def test_absurd_counts_take_neither_memory_nor_time(words, named):
    name, *rest = map(str, words)
    limits = ["prlimit", f"--as={2**30}", "--cpu=60"]
    done = subprocess.run(
        [*limits, BIN / "mlmm", name, "-i", molecule("hcn"), "-q", "0", *rest],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode in ((1, 2) if named else (0,)), done.stderr
    assert not named or re.search(f"^Error: .*{named}.*; recover: ", done.stderr, re.MULTILINE)


@pytest.mark.parametrize("name", ["all", "scan2d", "freq", "extract", "oniom-export", "trj2fig"])
def test_a_full_or_read_only_disk_leaves_earlier_results_whole(name, peptide, disk):
    out = disk.path / "out"
    out.mkdir()
    words = command(name, peptide, out)
    mlmm(*words)
    earlier = contents(out)
    disk.fill()
    assert FULL in refusal(*words)
    disk.protect()
    assert READ_ONLY in refusal(*words)
    assert contents(out) == earlier


def test_a_disk_that_fills_during_a_run_is_an_error_and_the_run_resumes(peptide, disk):
    out = disk.path / "out"
    words = command("scan2d", peptide, out)
    disk.fill(68 << 10)
    assert FULL in refusal(*words)
    assert not list(out.rglob(".retort-*"))
    disk.free()
    mlmm(*words, "--resume")
    mlmm(*command("scan2d", peptide, "whole"))
    assert (out / "surface.csv").read_text() == Path("whole/surface.csv").read_text()


def test_a_limit_on_file_size_is_an_error_and_no_signal(peptide):
    Path("out").mkdir()
    words = map(str, command("trj2fig", peptide, "out"))
    done = subprocess.run(
        ["prlimit", "--fsize=100", BIN / "mlmm", *words], capture_output=True, check=False
    )
    assert done.returncode == 1 and b"ulimit -f" in done.stderr and not contents("out")


def test_ambertools_on_a_full_disk(peptide, disk, monkeypatch):
    disk.fill(100_000)  # enough for tleap's input, and not for its output
    monkeypatch.setenv("TMPDIR", str(disk.path))
    assert FULL in refusal("mm-parm", "-i", peptide.pdb, "--out-prefix", "a")
    assert not Path("a.parm7").exists()


def test_run_records_on_a_full_disk(impostor, disk):
    state = disk.path / "state"
    script = f'[ -e fill ] && cat /dev/zero > "{disk.path}/filler"; exit 3'
    server = impostor(script, env={"RETORT_STATE_DIR": str(state)})

    def run():
        return server.call("run_single_point_oniom", input_pdb="a", charge=0)

    first = run()
    Path("fill").touch()
    cut = run()
    assert (cut["status"], cut["exit_code"]) == ("failed", 3) and FULL in cut["hint"]
    assert FULL in run()["error"]
    disk.protect()
    assert READ_ONLY in run()["error"]
    assert server.call("get_run", run_id=first["run_id"]) == first
    assert len(server.call("list_runs")["runs"]) == len(list(state.glob("runs/*"))) == 2


def test_a_run_that_completes_is_recorded_so_though_the_state_disk_is_full(serve, disk, water):
    Path("c.py").write_text(
        "import os\nfrom ase.calculators.lj import LennardJones\n"
        "def get_calculator():\n"
        "    os.system('yes >> $(ls $RETORT_STATE_DIR/runs/*/stdout.log)')\n"
        "    return LennardJones()\n"
    )
    server = serve(env={"RETORT_STATE_DIR": str(disk.path / "state")})
    call = {"input_pdb": str(water), "charge": 0, "extra_args": ["--calc-file", "c.py"]}
    reply = server.call("run_single_point_oniom", **call, out_dir="out")
    assert (reply["status"], reply["summary"]["status"]) == ("ok", "ok")
    assert "log is incomplete" in reply["summary"]["warnings"][-1]
    assert server.call("get_run", run_id=reply["run_id"]) == reply


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names = set()
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)


@pytest.mark.once
@pytest.mark.parametrize("name", ["all", "freq", "mm-parm", "oniom-export", "trj2fig"])
def test_names_stay_text_and_a_decimal_comma_changes_nothing(name, peptide, comma):
    words = command(name, peptide, AWKWARD, lambda p: shutil.copy(p, AWKWARD + Path(p).name))
    results = []
    for env in ({"LC_ALL": "C"}, comma):
        Path(AWKWARD).mkdir()
        mlmm(*words, env=env)
        files = contents(AWKWARD).items()
        results.append({k: without_times(v) for k, v in files if not HOLDS_TIMES.search(k)})
        shutil.rmtree(AWKWARD)
    assert results[0] and results[0] == results[1]
    assert not list(Path().rglob("x"))
    for page in (v for k, v in results[0].items() if k.endswith(".html")):
        assert "blink" not in Tags(page.decode()).names


def make_old(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    for each in (path, path.parent):
        os.utime(each, (0, time.time() - 31 * 24 * 3600))
    return path


@pytest.mark.once
@pytest.mark.usefixtures("with_root")
def test_a_root_session_withstands_them_all(serve, disk, comma):
    state, out = disk.path / "state", disk.path / "out"
    old = [
        make_old(state / f"canvases/{uuid.uuid4()}/1.png"),
        make_old(state / f"output/{uuid.uuid4()}.txt"),
    ]
    not_ours = make_old(state / "output/notes.txt")
    # A disk cannot be made read-only while a file on it is open for writing.
    Path("journals").mkdir()
    (state / "journals").symlink_to(Path("journals").absolute())
    server = serve(env={"RETORT_STATE_DIR": str(state)} | comma)
    drawn = server.python(
        "h = ROOT.TH1F('h', '', 2, 0, 2); h.Fill(1.5); h.Draw(); print('x' * 99999); h.GetMean()"
    )
    assert drawn["value"] == "1.5" and server.cpp("h->GetMean()")["value"] == "(double) 1.5000000"
    switched = server.python("import locale; locale.setlocale(locale.LC_NUMERIC, '')")
    assert switched["value"] == "'de_DE'" and "decimal comma" in switched["messages"][0]["text"]
    assert server.cpp('atof("0.5")')["value"] == "(double) 0.50000000"
    assert not any(path.exists() for path in old) and not_ours.exists()

    out.mkdir()
    paths = [str(out / f"{AWKWARD}#?.{suffix}") for suffix in ("png", "svg", "pdf", "root")]
    assert all(server.call("root_canvas", path=path)["ok"] for path in paths)
    assert server.call("root_inspect", path=paths[-1])["keys"][0]["class"] == "TCanvas"
    earlier = contents(out) | contents(state)
    disk.fill(4096)
    for path in paths:
        assert "disk is full" in server.call("root_canvas", path=path)["error"]
    assert "could not be drawn" in server.python("h.Fill(0.5)")["messages"][0]["text"]
    assert contents(out) | contents(state) == earlier

    disk.protect()
    assert READ_ONLY in server.call("root_canvas", path=paths[0])["error"]
    assert READ_ONLY in server.python("ROOT.gPad.Close()")["messages"][0]["text"]
    assert server.cpp("*(volatile int *)0 = 1;")["state"] == "rolled_back"
    assert server.python("h.GetEntries()")["value"] == "2.0"


@pytest.mark.once
@pytest.mark.usefixtures("with_root")
def test_a_root_journal_catches_up_after_a_full_disk(serve, disk):
    server = serve(env={"RETORT_STATE_DIR": str(disk.path)})
    assert server.python("n = 1")["ok"]
    disk.fill()
    result = server.python("n += 1; print('x' * 5000)")
    assert result["ok"] and "not yet on disk" in result["messages"][0]["text"]
    disk.free()
    assert server.python("n")["messages"] == []
    (journal,) = disk.path.glob("journals/*")
    assert [json.loads(line).get("cell") for line in journal.open()] == [None, 1, 2, 3]


def test_a_checkpoint_of_another_model_gives_its_geometry_alone(water):
    words = ["opt", "-i", water, "-q", 0]
    summary_of(*words, "-b", "gfn1", out="other")
    (foreign,) = Path("other/checkpoint").glob("minimum-*")
    afresh = summary_of(*words)
    there = summary_of("sp", "-i", "other/final_geometry.xyz", "-q", 0, out="point")["energy_au"]
    Path("out/checkpoint", foreign.name).write_bytes(foreign.read_bytes())
    log = mlmm(*words, "-o", "out", "--out-json", "--resume").stdout
    assert f"cycle   1  E {there:.8f}" in log
    assert f"energy {afresh['energy_hartree']:.6f}" in log
