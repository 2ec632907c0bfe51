"""What users stored with a release opens whole. make_fixtures.py had each release write it."""

import importlib.util
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from molecules import read_json
from support import BIN, need, refusal, summary_of, write_lines

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))
# Fields that hold results, wherever they lie in a summary, and how near another processor comes.
LIMITS = {
    "energy_hartree": 2e-6,
    "energies_au": 2e-6,
    "energies_hartree": 2e-6,
    "final_energy_hartree": 2e-6,
    "min_energy_hartree": 2e-6,
    "energy_first_hartree": 2e-6,
    "energy_last_hartree": 2e-6,
    "sum_EE_and_thermal_free_energy_ha": 2e-6,
    "barrier_kcal": 2e-3,
    "delta_kcal": 2e-3,
    "frequencies_cm": 0.1,
}
# The upgrade steps of CHANGELOG.md, for the commands that need one.
RESPELT = {" --opt-mode heavy": " --opt-mode hess", " -b xtb": " -b gfn2", " --hess-device cpu": ""}


def cases_of(release):
    with tarfile.open(release) as archive:
        return json.load(archive.extractfile("cases.json"))


CASES = {release: cases_of(release) for release in RELEASES}


def has_cut_bond(case):
    """Release 0.1.0 counted it twice, so its energies are no longer those of the model."""
    return "serine.parm7" in case["command"] or "-c SER" in case["command"]


def each_case(kind, cut=False):
    return pytest.mark.parametrize(
        ("release", "folder", "case"),
        [
            pytest.param(
                release,
                folder,
                case,
                id=f"{release.name.removesuffix('.tar.xz')}/{folder}",
                marks=[pytest.mark.once] * folder.endswith("serine-all"),
            )
            for release, cases in CASES.items()
            for folder, case in cases.items()
            if folder.startswith(kind) and has_cut_bond(case) == cut
        ],
    )


def restore(release, *folders):
    with tarfile.open(release) as archive:
        starts = tuple(f"{folder}/" for folder in folders)
        wanted = (m for m in archive if "/" not in m.name or m.name.startswith(starts))
        archive.extractall(members=wanted, filter="data")


def results(value, place=()):
    if isinstance(value, dict | list):
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            if key in LIMITS and entry is not None:
                yield (*place, key), entry
            elif not re.search(r"(^|_)uma$", str(key)):  # a second name of the same values
                yield from results(entry, (*place, key))


def assert_same_results(now, stored):
    found, expected = dict(results(now)), dict(results(stored))
    assert expected and now["status"] == stored["status"]
    for place, value in expected.items():
        assert found[place] == pytest.approx(value, abs=LIMITS[place[-1]]), place


def run(case, flag, folder):
    """A search that ends short of success has an exit code of its own; `status` is compared."""
    words = re.sub("|".join(RESPELT), lambda old: RESPELT[old[0]], case["command"]).split()
    need("--dft" not in words or importlib.util.find_spec("pyscf"), "PySCF")
    done = subprocess.run([BIN / "mlmm", *words, flag], capture_output=True, text=True, check=False)
    summary = read_json(folder, "summary.json")
    assert done.returncode in (0, 4), done.stderr
    return done.stdout, summary


def test_every_kind_of_checkpoint_is_among_them():
    with tarfile.open(RELEASES[0]) as archive:
        kinds = set(re.findall(r"/checkpoint/([a-z-]+)-[0-9a-f]{40}", " ".join(archive.getnames())))
    assert kinds >= {
        *("minimum", "saddle", "path", "forward", "backward", "point", "stage"),
        *("hessian", "rough-hessian", "hessian-rows"),
    }


@each_case("finished")
def test_a_finished_run_is_not_computed_again(release, folder, case):
    restore(release, folder)
    stored = read_json(folder, "summary.json")
    log, summary = run(case, "--resume", folder)
    assert summary["resumed"] and "images," not in log
    # The three are for the check of the electrons, which that release did not make.
    most = case["n_gradient_calls"] + 3
    if "path-search" in folder:  # another processor's rounding renames the minima beside the top
        most = stored["n_gradient_calls"] - 40
    assert (
        summary["n_gradient_calls"] <= most
        and case["n_gradient_calls"] < stored["n_gradient_calls"]
    )
    assert_same_results(summary, stored)
    stages = [(t["stage"], t.get("restored")) for t in summary.get("timings", [])]
    assert set(stages) >= {(t["stage"], True) for t in stored.get("timings", [])}


def test_a_run_resumes_after_its_yaml_file_has_lost_a_key_without_effect():
    restore(RELEASES[0], "finished/opt")
    record = read_json("finished/opt/checkpoint/run.json")
    record["options"] |= {"--config": {"sha256": "0" * 64}, "--thresh": "gau"}
    Path("finished/opt/checkpoint/run.json").write_text(json.dumps(record))
    words = [*CASES[RELEASES[0]]["finished/opt"]["command"].split(), "--resume", "--config"]
    other = write_lines("other.yaml", ["opt: {thresh: baker}"])
    assert "--thresh" in refusal(*words, other, code=2)
    same = write_lines("same.yaml", ["opt: {thresh: gau}"])
    assert summary_of(*words, same, out="finished/opt")["n_gradient_calls"] <= 1


@each_case("interrupted")
def test_an_interrupted_run_carries_on_where_it_was(release, folder, case):
    restore(release, folder)
    log, summary = run(case, "--resume", folder)
    stored = case["summary"]
    cycle = re.search(r"^(?:cycle|forward +step|backward +step) +(\d+)", log, re.MULTILINE)
    if case["first_cycle"]:
        assert int(cycle[1]) == case["first_cycle"] > 1
    else:
        # A Hessian that was begun is finished by differences, and any later one is analytic.
        spent, then = (entry["n_hessian_gradient_calls"] for entry in (summary, stored))
        assert spent == then or (case["command"].startswith("all") and 0 < spent < then)
    assert_same_results(summary, stored)


@each_case("arrays")
def test_the_parts_of_a_job_array_are_merged(release, folder, case):
    restore(release, folder)
    _, summary = run(case, "--merge", folder)
    assert summary["merged"] == case["summary"]["merged"] and summary["merged"]["n_tasks"] == 2
    assert summary["n_gradient_calls"] <= case["summary"]["n_gradient_calls"]
    assert_same_results(summary, case["summary"])


@each_case("hessians")
def test_an_irc_starts_from_a_stored_hessian(release, folder, case):
    restore(release)
    summary = summary_of(*case["command"].split(), out=folder, code=4)
    assert summary["n_hessian_gradient_calls"] == 0
    assert_same_results(summary, case["summary"])


@each_case(("finished", "interrupted", "arrays"), cut=True)
def test_energies_of_another_model_are_not_taken_up(release, folder, case):
    restore(release, folder)
    log, resumed = run(case, "--merge" if folder.startswith("arrays") else "--resume", folder)
    shutil.rmtree(folder)
    fresh_log, afresh = run(case, "--no-resume", folder)
    assert resumed["status"] == afresh["status"]
    for place, value in results(afresh):
        assert dict(results(resumed))[place] == pytest.approx(value, abs=5 * LIMITS[place[-1]])
    if folder.endswith("opt"):  # but it starts from where that search had got
        first = [float(re.search(r"cycle +1  E (\S+)", text)[1]) for text in (log, fresh_log)]
        assert first[0] < first[1] - 1e-4


@each_case("hessians", cut=True)
def test_a_hessian_of_another_model_is_read_and_refused(release, folder, case):
    restore(release)
    assert "belongs to another level" in refusal(*case["command"].split(), "-o", folder)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_server_and_its_command_show_stored_runs(release, serve):
    restore(release, "state", "served")
    answers = read_json("answers.json")
    assert [answer["status"] for answer in answers] == ["ok", "failed"]
    server = serve()
    listed = {run["run_id"]: run["status"] for run in server.call("list_runs")["runs"]}
    assert listed == {answer["run_id"]: answer["status"] for answer in answers}
    table = subprocess.check_output([BIN / "retort", "runs"], text=True)
    for answer in answers:
        run_id = answer["run_id"]
        assert server.call("get_run", run_id=run_id) == answer and run_id[:8] in table
        shown = subprocess.run(
            [BIN / "retort", "runs", "show", run_id], capture_output=True, check=False
        )
        assert json.loads(shown.stdout) == answer
        log = server.request("resources/read", uri=f"retort://runs/{run_id}/logs/stdout.log")
        assert log["result"]["contents"][0]["text"].rstrip() == answer["stdout_tail"]
    assert answers[0]["summary"] == read_json("served/sp/summary.json")
