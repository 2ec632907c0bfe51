"""Several clusters and federations, against stand-ins written from Slurm's manual pages. They reach
what real ones (test_slurm_federation.py) take minutes to do, such as forgetting a job."""

from pathlib import Path

import pytest
from support import PATIENCE, end_runs, eventually

SP = "run_single_point_oniom"
# The file `state` holds the job's state on the cluster `far`, and `sibling` its local row.
SCRIPTS = {
    "sbatch": """echo "$*" >> submitted
case "$* $SLURM_CLUSTERS" in *far*) echo "1$(wc -l < submitted);far";; *) echo 11;; esac""",
    "squeue": """case "$*" in *--clusters=far*) ;; *) cat sibling;; esac
case "$*" in *--clusters=*) echo 'CLUSTER: far'; [ ! -s state ] || echo "11|$(cat state)|n1|None";; esac""",  # noqa: E501
    "scancel": """case "$*" in *--clusters=*) echo CANCELLED > state;; esac""",
    "sacct": """case "$*" in *--clusters=far*) echo '11|TIMEOUT|n1|None';; esac""",
}


@pytest.fixture
def server(impostor, tmp_path):
    programs = tmp_path / "slurm"
    programs.mkdir()
    for name, script in SCRIPTS.items():
        (programs / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (programs / name).chmod(0o755)
    Path("state").write_text("RUNNING")
    Path("sibling").touch()

    def start(options="", **env):
        Path("c.yaml").write_text(f"runs: {{executor: slurm}}\nslurm: {{options: [{options}]}}")
        env |= {"PATH": str(programs), "RETORT_STATE_DIR": str(tmp_path / "records")}
        return impostor("", "--config", "c.yaml", "--wait", "0", env=env)

    yield start
    end_runs(tmp_path)


def await_running(server, run):
    def look():
        reply = server.call("get_run", run_id=run["run_id"], wait_seconds=0.1)
        assert reply["status"] == "running", reply
        return reply["state"] == "running" and reply

    return eventually(look)


@pytest.mark.parametrize("how", [{"options": "--clusters=far"}, {"SLURM_CLUSTERS": "far"}])
def test_a_job_on_another_cluster_is_followed_and_cancelled(server, how):
    server = server(**how)
    run = server.call(SP, input_pdb="x")
    assert await_running(server, run)["slurm"]["cluster"] == "far"
    stopped = server.call("cancel_run", run_id=run["run_id"])
    assert (stopped["status"], stopped["slurm"]["state"]) == ("cancelled", "CANCELLED")


def test_a_merge_follows_its_array_and_the_other_clusters_accounts_are_asked(server):
    server = server("'--clusters=near,far'")
    Path("state").write_text("")
    call = {"input_pdb": "x", "slurm_array": 2, "wait_seconds": PATIENCE}
    assert server.call("compute_frequencies", **call)["slurm"]["cluster"] == "far"
    merge = Path("submitted").read_text().splitlines()[1].split()
    assert [word for word in merge if word.startswith("--clusters")][-1] == "--clusters=far"
    Path("submitted").unlink()
    assert "time limit" in server.call(SP, input_pdb="x", wait_seconds=PATIENCE)["hint"]


def test_a_job_that_a_federation_moved_is_followed_and_cancelled(server):
    server = server()
    Path("sibling").write_text("11|REVOKED||None\n")
    run = server.call(SP, input_pdb="x")
    assert await_running(server, run)["slurm"]["nodes"] == "n1"
    assert server.call("cancel_run", run_id=run["run_id"])["status"] == "cancelled"


def test_a_job_of_which_only_a_revoked_sibling_is_left_is_over(server):
    server = server()
    Path("sibling").write_text("11|REVOKED||None\n")
    Path("state").write_text("")
    assert server.call(SP, input_pdb="x", wait_seconds=PATIENCE)["status"] == "died"
