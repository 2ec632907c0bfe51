"""Runs on a real Slurm."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import slurm as cluster
from support import BIN, PATIENCE, end_runs, eventually, need, processes_of, write_xyz

SP = "run_single_point_oniom"
ON_SLURM = {"executor": "slurm", "wait_seconds": 0}
HELD = """echo "threads $OMP_NUM_THREADS, $GREETING, $*"
while [ ! -e "$4/go" ]; do sleep 0.1; done
printf '{"run_id": "%s"}' "$MLMM_RUN_ID" | tee "$4/summary.json" > "$4/result.json"
"""


@pytest.fixture(scope="module")
def slurm():
    need(cluster.is_installed(), "Slurm")
    if not cluster.stays_on_loopback():
        pytest.skip("this host's name is not a loopback address, so Slurm would face the network")
    own = cluster.Slurm()
    try:
        own.start()
        yield own
    finally:
        own.stop()


@pytest.fixture(autouse=True)
def _no_run_is_left(tmp_path):
    yield
    end_runs(tmp_path)


def get(server, run, wait=PATIENCE):
    return server.call("get_run", run_id=run["run_id"], wait_seconds=wait)


def until(server, run, text):
    def look():
        reply = get(server, run, 0.2)
        assert reply["status"] == "running", reply
        return text in reply["progress"] and "slurm" in reply and reply

    return eventually(look)


def test_a_run_has_the_same_envelope_and_progress_as_a_local_one(slurm, serve, water, tmp_path):
    odd = tmp_path / "-it's 100%j \\ \"\n$(odd)"
    odd.mkdir()
    env = slurm.env | {"RETORT_STATE_DIR": str(odd), "OMP_NUM_THREADS": "1"}
    server = serve(command=[BIN / "mlmm-mcp", "--executor", "slurm"], env=env)
    call = {"input_pdb": water.name, "charge": 0}
    far = server.call("optimize_geometry", **call)
    assert any("Slurm" in n["params"]["message"] for n in server.notifications)
    near = server.call("optimize_geometry", **call, executor="local")
    assert list(far) == [*near, "slurm"] and far["status"] == "ok", far
    assert far["summary"]["energy_hartree"] == near["summary"]["energy_hartree"]
    assert far["slurm"]["state"] == "COMPLETED" and Path(far["out_dir"]).is_relative_to(odd)
    assert (odd / "runs" / far["run_id"] / "slurm.log").exists()
    wrong = server.call(SP, input_pdb=water.name, charge=1)
    assert (wrong["status"], wrong["exit_code"], wrong["slurm"]["state"]) == ("failed", 1, "FAILED")
    assert wrong["hint"].startswith("check -q and -m")
    assert "slurm" not in server.call("detect_bond_changes", reactant_pdb="a", product_pdb="b")


@pytest.mark.once
def test_a_whole_pipeline(slurm, serve):
    write_xyz("guess.xyz", "HCN", [(0.4, 1.1, 0), (0, 0, 0), (1.19, 0, 0)])
    call = {"reactant_complex_pdb": "guess.xyz", "charge": 0, "do_tsopt": True}
    reply = serve(env=slurm.env).call("run_full_pipeline", **call, executor="slurm")
    assert (reply["status"], reply["summary"]["status"]) == ("ok", "success")


def test_resources_come_from_the_config_file_and_the_call(slurm, impostor):
    Path("c.yaml").write_text(
        "runs: {executor: slurm, cpus: 7}\n"
        "slurm:\n  partition: closed\n  account: chem\n  time: 1:30:00\n  cpus: 2\n  memory: 1G\n"
        "  options: [--comment=a b]\n  setup: [export GREETING=hello]\n"
    )
    server = impostor(HELD, "--config", "c.yaml", "--wait", "0", env=slurm.env)
    waiting = server.call(SP, input_pdb="x")
    going = server.call(SP, input_pdb="x", slurm_partition="other", cpus=3, slurm_memory="300M")
    for run, progress, facts in [
        (waiting, "PENDING (PartitionDown)", "closed chem 1:30:00 2 1G a b"),
        (going, "threads 3, hello", "other chem 1:30:00 3 300M a b"),
    ]:
        job = until(server, run, progress)["slurm"]["job_id"]
        assert slurm.run("squeue", "-h", "-j", job, "-o", "%P %a %l %c %m %k") == facts
        stopped = server.call("cancel_run", run_id=run["run_id"])
        assert (stopped["status"], stopped["slurm"]["state"]) == ("cancelled", "CANCELLED")
        assert not processes_of(run["run_id"]) and not slurm.run("squeue", "-h", "-j", job)


def test_a_users_own_settings_for_slurm_hide_no_job_and_a_login_defines_module(
    slurm, impostor, tmp_path
):
    Path(".bash_profile").write_text('module() { export GREETING="$*"; }; PATH=/nowhere; cd /')
    Path("c.yaml").write_text("slurm: {setup: [module load cuda]}")
    own = {"HOME": str(tmp_path), "SBATCH_WAIT": "1", "SCANCEL_INTERACTIVE": "1"}
    for program in ("SQUEUE", "SCANCEL"):
        own |= {f"{program}_{key}": "other" for key in ("PARTITION", "ACCOUNT")}
    server = impostor(f"pwd\n{HELD}", "--config", "c.yaml", env=slurm.env | own)
    run = server.call(SP, input_pdb="x", **ON_SLURM)
    assert until(server, run, "load cuda")["stdout_tail"].startswith(f"{tmp_path}\n")
    stopped = server.call("cancel_run", run_id=run["run_id"])
    assert (stopped["status"], stopped["slurm"]["state"]) == ("cancelled", "CANCELLED")
    assert stopped["hint"].startswith("the run was cancelled")


@pytest.mark.parametrize(
    ("wish", "words"),
    [
        ({"slurm_partition": "none; touch x"}, "invalid partition specified: none; touch x"),
        ({"slurm_memory": "1T"}, "Memory specification can not be satisfied"),
        ({"slurm_time": "soon"}, "Invalid --time specification"),
        ({"slurm_gpus": "1"}, "Invalid generic resource"),
    ],
)
def test_rejections_are_in_slurms_words(slurm, impostor, wish, words):
    reply = impostor("", env=slurm.env).call(SP, input_pdb="x", executor="slurm", **wish)
    assert (reply["status"], reply["exit_code"]) == ("failed", 127)
    assert words in reply["stderr_tail"] and "Slurm refused" in reply["hint"]


@pytest.mark.once
def test_the_doctor_submits_a_job(slurm):
    command = [BIN / "retort", "doctor", "--tools", "mlmm"]
    env = os.environ | slurm.env | {"RETORT_BACKENDS": "/nowhere"}
    assert re.search(r"^ok +Slurm", subprocess.check_output(command, env=env, text=True), re.M)


def test_without_slurm_the_hint_says_so(impostor, tmp_path):
    reply = impostor("", env={"PATH": str(tmp_path)}).call(SP, input_pdb="x", executor="slurm")
    assert "sbatch" in reply["stderr_tail"] and "PATH" in reply["hint"]


def test_a_silent_controller_is_waited_for_and_a_forgotten_job_is_found_in_the_accounts(impostor):
    """With stand-ins, because the test cluster keeps no accounts."""
    programs = Path("slurm").resolve()
    programs.mkdir()
    for name, script in {
        "sbatch": "echo 'a filter speaks'; echo '12;elsewhere'",
        "squeue": "[ -e back ] || { echo 'Unable to contact slurm controller' >&2; exit 1; }",
        "sacct": "echo '12|OUT_OF_MEMORY|n7|None'",
    }.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    server = impostor("", env={"PATH": str(programs)})
    run = server.call(SP, input_pdb="x", **ON_SLURM)
    until(server, run, "Unable to contact")
    Path("back").touch()
    reply = get(server, run)
    assert (reply["status"], reply["stderr_tail"]) == ("died", "Slurm job 12: OUT_OF_MEMORY on n7")
    assert "slurm_memory" in reply["hint"]


def test_a_job_needs_neither_its_server_nor_its_supervisor(slurm, impostor):
    first = impostor(HELD, env=slurm.env)
    run = first.call(SP, input_pdb="x", **ON_SLURM)
    brief = first.call(SP, input_pdb="x", timeout_seconds=2, **ON_SLURM)
    for each in (run, brief):
        eventually(lambda: "slurm" in first.record(each["run_id"]))  # noqa: B023
        os.kill(first.record(each["run_id"])["supervisor_pid"], signal.SIGKILL)
    os.killpg(first.process.pid, signal.SIGKILL)
    Path(run["out_dir"], "go").touch()
    eventually(lambda: not slurm.run("squeue", "-h"))
    second = impostor(None)  # it has not even been told where Slurm is
    assert get(second, run, 0)["status"] == "ok"
    assert get(second, brief, 0)["stderr_tail"] == "TIMEOUT after 2 s"


@pytest.mark.once
def test_a_lost_node_requeues_a_job_or_ends_it_and_so_does_the_time_limit(
    slurm, impostor, serve, peptide
):
    Path("c.yaml").write_text("slurm: {options: [--no-requeue]}")
    held = impostor(HELD, "--config", "c.yaml", env=slurm.env)
    lost = held.call(SP, input_pdb="x", **ON_SLURM)
    real = serve(env=slurm.env)
    system = {"input_pdb": str(peptide.pdb), "parm7": str(peptide.parm), "charge": 0}
    run = real.call("optimize_geometry", **system, thresh="never", max_cycles=10**6, **ON_SLURM)
    until(held, lost, "threads")
    job = until(real, run, "cycle")["slurm"]["job_id"]
    eventually(lambda: list(Path(run["out_dir"], "checkpoint").glob("*-*")))
    slurm.run("scontrol", "update", f"NodeName={slurm.node}", "State=DOWN", "Reason=unplugged")
    reply = get(held, lost)
    assert (reply["status"], reply["slurm"]["state"]) == ("died", "NODE_FAIL")
    assert "NODE_FAIL" in reply["stderr_tail"] and "this out_dir" in reply["hint"]

    slurm.run("scontrol", "update", f"NodeName={slurm.node}", "State=RESUME")
    log = real.state / "runs" / run["run_id"] / "stdout.log"
    resumed = eventually(lambda: re.search(r"(?s)Resuming from.*?cycle +(\d+)", log.read_text()))
    assert int(resumed[1]) > 1

    slurm.run("scontrol", "update", f"JobId={job}", "EndTime=now+1")
    reply = get(real, run)
    assert (reply["status"], reply["slurm"]["state"]) == ("died", "TIMEOUT")
    assert "DUE TO TIME LIMIT" in reply["stderr_tail"] and "raise slurm_time" in reply["hint"]
    assert not processes_of(run["run_id"])


@pytest.mark.parametrize("kill", [False, True])
@pytest.mark.once
def test_arrays_equal_local_runs_even_if_a_task_is_killed(slurm, serve, peptide, kill):
    # A task that is to be killed is held up first, so that it cannot be too quick for the test.
    pause = 'if [ "${SLURM_ARRAY_TASK_ID:-}" = 2 ]; then sleep 1000; fi' if kill else "true"
    Path("c.yaml").write_text(f"slurm:\n  setup:\n    - '{pause}'\n")
    server = serve(command=[BIN / "mlmm-mcp", "--config", "c.yaml"], env=slurm.env)
    system = {"input_pdb": str(peptide.pdb), "parm7": str(peptide.parm), "charge": 0, "cpus": 1}
    cb, _, _, og, hg = (atom + 1 for atom in peptide.model)
    calls = {
        "scan_2d": {"scan_lists": f"[({cb},{og},1.3,1.6),({og},{hg},0.9,1.2)]"},
        "compute_frequencies": {"hessian_calc_mode": "FiniteDifference"},
    }
    runs = {
        tool: server.call(tool, **system, **more, **ON_SLURM, slurm_array=3, out_dir=tool)
        for tool, more in calls.items()
    }
    for run in runs.values() if kill else []:
        array = until(server, run, "2 of 3 tasks over, 1 running")["slurm"]["array_job_id"]
        slurm.run("scancel", "--full", "--signal=KILL", f"{array}_2")
    for tool, more in calls.items():
        near = server.call(tool, **system, **more, out_dir=f"local-{tool}")["summary"]
        far = get(server, runs[tool])
        assert far["status"] == "ok", far
        assert len(far["slurm"].get("failed_tasks", [])) == kill
        assert far["summary"]["merged"]["n_tasks"] == 3 - kill
        assert far["summary"]["n_gradient_calls"] < near["n_gradient_calls"] * (
            0.9 if kill else 0.5
        )
    surfaces = [Path(out, "surface.csv").read_text() for out in ("scan_2d", "local-scan_2d")]
    assert surfaces[0] == surfaces[1]
    spread, whole = (
        np.loadtxt(f"{out}compute_frequencies/frequencies_cm-1.txt") for out in ("", "local-")
    )
    assert spread == pytest.approx(whole, abs=0.05)
