"""The rule for results: nothing is lost, and no directory mixes two runs."""

import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from molecules import molecule, read_json
from support import BIN, assert_digest_of, mlmm, refusal, summary_of

SUMMARIES = {"summary.json", "result.json", "summary.log"}


def contents(folder):
    """Without the earlier runs."""
    paths = [p.relative_to(folder) for p in Path(folder).rglob("*") if p.is_file()]
    return {str(p): Path(folder, p).read_bytes() for p in paths if p.parts[0] != "earlier_runs"}


def results(folder):
    files = contents(folder).items()
    return {k: v for k, v in files if not k.startswith("checkpoint/") and k not in SUMMARIES}


def freq(*more):
    return ["freq", "-i", molecule("hcn"), "-q", 0, "--dump", *more]


@pytest.mark.parametrize("command", ["opt", "all"])
def test_no_mistake_touches_a_finished_run(command):
    words = [command, "-o", "out", "-q", 0, "--out-json", "-i", molecule("hcn_top")]
    words += ["--tsopt"] * (command == "all")
    mlmm(*words)
    before = contents("out")
    for _ in range(2):
        assert "typo.xyz" in refusal(*["typo.xyz" if w == "hcn_top.xyz" else w for w in words])
        assert "multiplicity" in refusal(*words, "-q", 1)
        assert "--thrash" in refusal(*words, "--thrash", code=2)
        assert "--charge" in refusal(*words, "-q", 2, "--resume", code=2)
    assert contents("out") == before and not Path("out/earlier_runs").exists()
    again = summary_of(*words)
    assert again["resumed"] and again["n_gradient_calls"] <= 1


def test_another_calculation_moves_the_earlier_one_aside_and_a_return_carries_on():
    first = summary_of(*freq())
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    said = mlmm(*freq("--temperature", 400, "--no-dump", "--max-write", 0), "-o", "out").stdout
    assert f"moved to {Path('out/earlier_runs/1').resolve()}" in said
    assert contents("out/earlier_runs/1") | {"notes.txt": b"mine"} == before
    assert results("out").keys() == {"notes.txt", "frequencies_cm-1.txt"}
    assert not Path("out/summary.json").exists()
    back = summary_of(*freq())
    assert back["resumed"] and back["n_gradient_calls"] < first["n_gradient_calls"]
    assert Path(back["earlier_run"]).name == "2"
    afresh = summary_of(*freq("--no-resume"))
    assert afresh["n_gradient_calls"] == first["n_gradient_calls"]
    assert read_json("out/earlier_runs/3/summary.json") == back


def test_failures_with_no_result_are_not_hoarded(water):
    for words, code in [(["-i", "typo.xyz"], 1), (["--thrash"], 2), (["-i", water, "-q", 1], 1)]:
        assert summary_of("sp", *words, code=code)["status"] == "error"
    assert summary_of("sp", "-i", water, "-q", 0)["status"] == "ok"
    assert not Path("out/earlier_runs").exists()


def test_a_result_may_be_the_next_input_and_the_users_files_are_kept(water):
    Path("final_geometry.xyz").write_text("mine")
    summary = summary_of("opt", "-i", water.name, "-q", 0, out=".")
    assert Path("earlier_runs/1/final_geometry.xyz").read_text() == "mine"
    assert "earlier_runs/1" in summary["warnings"][0]
    relaxed = Path("final_geometry.xyz").read_text()
    for command in ("freq", "sp"):
        summary_of(command, "-i", "final_geometry.xyz", "-q", 0, out=".")
    assert Path("earlier_runs/2/final_geometry.xyz").read_text() == relaxed and water.exists()
    assert Path("earlier_runs/3/frequencies_cm-1.txt").exists()


def test_a_failure_of_the_same_calculation_leaves_its_summary():
    finished = summary_of(*freq())
    for path in Path("out/checkpoint").glob("*-*"):
        path.write_text("damaged")
    assert summary_of(*freq(), code=1) == finished


def test_a_result_that_was_deleted_is_written_again():
    words = ["all", "-i", molecule("hcn_top"), "-q", 0, "--tsopt"]
    summary_of(*words)
    (path,) = Path("out").glob("segments/*/ts/final_geometry.xyz")
    before = path.read_text()
    path.unlink()
    assert summary_of(*words)["resumed"] and path.read_text() == before


def test_a_hessian_file_goes_with_its_run():
    summary_of(*freq("--dump-hess", "out/h.npz"))
    summary_of(*freq("--temperature", 400))
    assert [str(path) for path in Path().rglob("h.npz")] == ["out/earlier_runs/1/h.npz"]


def test_a_directory_that_a_stage_is_sent_to_follows_the_rule_too():
    words = ["all", "-i", molecule("hcn_top"), "-q", 0, "--tsopt", "--thermo"]
    words += ["--freq-out-dir", "modes"]
    summary_of(*words)
    first = contents("modes")
    assert not summary_of(*words, "--freq-max-write", 0)["warnings"]
    assert contents("modes/earlier_runs/1") == first and results("modes").keys() < first.keys()
    assert summary_of(*words)["resumed"]
    assert results("modes") == results("modes/earlier_runs/1")


def test_a_calculator_whose_weights_have_changed_is_not_carried_on_from():
    Path("c.py").write_text(
        "from ase.calculators.morse import MorsePotential\n"
        "def get_calculator(): return MorsePotential(epsilon=float(open('weights').read()))"
    )
    words = ["opt", "-i", molecule("hcn"), "-q", 0, "--calc-file", "c.py", "--max-cycles", 2]
    Path("weights").write_text("1")
    first = summary_of(*words, code=4)
    assert summary_of(*words, code=4)["resumed"]
    Path("weights").write_text("1.1")
    assert "--no-resume" in refusal(*words, "-o", "out", code=2)
    assert summary_of(*words, "--no-resume", code=4)["energy_hartree"] != first["energy_hartree"]


def test_other_defaults_reuse_nothing_unless_asked_and_then_leave_the_original_whole():
    first = summary_of(*freq())
    manifest = Path("out/checkpoint/manifest")
    manifest.write_text(manifest.read_text().replace("defaults ", "defaults 0"))
    shutil.copytree("out", "copy")
    before = contents("out")
    for _ in range(2):
        assert summary_of(*freq("--resume"))["n_gradient_calls"] < first["n_gradient_calls"]
    assert os.listdir("out/earlier_runs") == ["1"] and contents("out/earlier_runs/1") == before
    for folder in ("out", "copy"):
        assert summary_of(*freq(), out=folder)["n_gradient_calls"] == first["n_gradient_calls"]


def test_a_utilitys_summary_and_a_calculation_never_share_a_directory():
    diagram = ["energy-diagram", "-i", 0, 5, "-o", "out/levels.svg", "--out-json"]
    mlmm(*diagram)
    mlmm(*freq("-o", "out"))
    assert [str(p) for p in Path().rglob("summary.json")] == ["out/earlier_runs/1/summary.json"]
    assert "out holds a calculation" in refusal(*diagram, code=2)


def test_a_move_that_was_killed_is_completed():
    summary_of(*freq())
    before = contents("out")
    Path("out/earlier_runs/moving").mkdir(parents=True)
    Path("out/summary.json").rename("out/earlier_runs/moving/summary.json")
    assert summary_of(*freq())["resumed"] and contents("out/earlier_runs/1") == before


def test_a_run_without_a_manifest_is_known_by_its_times():
    summary_of(*freq())
    Path("out/checkpoint/manifest").unlink()
    before = contents("out")
    for name, days in [("older.txt", -1), ("newer.txt", 1)]:
        Path("out", name).touch()
        os.utime(Path("out", name), (0, time.time() + days * 24 * 3600))
    assert "typo.xyz" in refusal(*freq("-o", "out", "-i", "typo.xyz"))
    summary_of(*freq("--temperature", 400))
    moved = contents("out/earlier_runs/1")
    del moved["checkpoint/manifest"]
    assert moved == before


def test_the_tasks_of_an_array_go_with_their_calculation():
    mlmm(*freq("-o", "out", "--share", "1/1"))
    assert summary_of(*freq("--merge", "--temperature", 400))["merged"]["n_tasks"] == 0
    assert not Path("out/parts").exists()
    assert summary_of(*freq("--merge"))["merged"]["n_tasks"] == 1


def test_a_tool_finds_its_results_after_they_were_moved(serve, water):
    server = serve()
    call = {"input_pdb": str(water), "out_dir": "out"}
    first = server.call("optimize_geometry", **call, charge=0)
    geometry = Path("out/final_geometry.xyz").read_text()
    wrong = server.call("optimize_geometry", **call, charge=1)
    assert (wrong["status"], wrong["summary"]["error_type"]) == ("failed", "ValueError")
    assert_digest_of(first["summary"], read_json("out/summary.json"))
    second = server.call("optimize_geometry", **call, charge=0, backend="gfn1")
    moved = server.call("get_run", run_id=first["run_id"])["moved_to"]
    assert moved == second["summary"]["earlier_run"]
    uri = f"retort://runs/{first['run_id']}/files/final_geometry.xyz"
    assert server.request("resources/read", uri=uri)["result"]["contents"][0]["text"] == geometry


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.once) for n in (1, 2))])
def test_random_commands_lose_nothing_and_mix_nothing(seed):
    rng = random.Random(seed)
    start = ["-i", molecule("hcn"), "-q", 0]
    good = [
        ["opt", *start],
        ["opt", *start, "--dump", "-b", "gfn1"],
        freq(),
        freq("--temperature", 400, "--max-write", 1),
        ["scan", *start, "-s", "[(1,3,1.3)]"],
    ]
    # What each writes when it is alone, and how long that takes.
    alone, seconds = [], []
    for i, words in enumerate(good):
        began = time.monotonic()
        summary_of(*words, out=f"alone{i}")
        seconds.append(time.monotonic() - began)
        alone.append(results(f"alone{i}"))
    identities = [Path(f"alone{i}/checkpoint/run.json").read_bytes() for i in range(len(good))]
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    finished = set()
    for _ in range(30):
        i, kind = rng.randrange(len(good)), rng.choice(["good", "bad", "killed", "killed"])
        words = [*good[i], "-o", "out", "--out-json", *rng.choice([[], [], ["--no-resume"]])]
        if kind == "good":
            mlmm(*words)
            finished.add(i)
        elif kind == "bad":
            mistake, code = rng.choice([(["-i", "typo.xyz"], 1), (["-q", 1], 1), (["--oops"], 2)])
            mlmm(*words, *mistake, code=code)
        else:
            command = [BIN / "mlmm", *map(str, words)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
                time.sleep(rng.uniform(0.3, 1.2) * seconds[i])
                run.kill()
        assert Path("out/notes.txt").read_text() == "mine"
        assert finished <= whole_runs(alone, identities)
    mlmm(*good[0], "-o", "out", "--out-json")
    assert not Path("out/earlier_runs/moving").exists() and not list(Path().rglob(".retort-*"))


def whole_runs(alone, identities):
    """Which calculations lie in `out`, finished. No summary may stand beside another's files."""
    top, moving = Path("out"), Path("out/earlier_runs/moving")
    found = set()
    for folder in {top, *top.glob("earlier_runs/*")} - {moving}:
        # A move that a kill cut short is completed by the next run.
        places = [folder, moving] if folder == top and moving.exists() else [folder]
        files = {k: v for place in places for k, v in contents(place).items()}
        made = {k: v for place in places for k, v in results(place).items()}
        made = {k: v for k, v in made.items() if k != "notes.txt" and ".retort-" not in k}
        if "summary.json" not in files:
            continue
        if json.loads(files["summary.json"])["status"] == "error":
            assert not made
            continue
        i = identities.index(files["checkpoint/run.json"])
        assert made == alone[i]
        found.add(i)
    return found
