"""Runs that leave the server's cluster, on two real ones that share a slurmdbd."""

import contextlib
from pathlib import Path

import pytest
import slurm
from support import PATIENCE, end_runs, eventually, need, processes_of

pytestmark = pytest.mark.once
SP = "run_single_point_oniom"


@pytest.fixture(scope="module")
def clusters():
    need(slurm.is_installed("slurmdbd", "mariadbd", "my_print_defaults"), "slurmdbd with MariaDB")
    if not slurm.stays_on_loopback():
        pytest.skip("this host's name is not a loopback address, so Slurm would face the network")
    accounts = slurm.Accounts()
    near, far = slurm.Slurm("near", accounts), slurm.Slurm("far", accounts)
    with contextlib.ExitStack() as stack:
        for daemons in (accounts, near, far):
            stack.callback(daemons.stop)
        for daemons in (accounts, near, far):
            daemons.start()
        near.run("scontrol", "update", "PartitionName=main", "State=DOWN")  # so none runs here
        yield near, far


@pytest.fixture(autouse=True)
def _no_run_is_left(tmp_path):
    yield
    end_runs(tmp_path)


def follow_and_cancel(server, far):
    run = server.call(SP, input_pdb="x", executor="slurm", wait_seconds=0)

    def look():
        reply = server.call("get_run", run_id=run["run_id"], wait_seconds=0.2)
        assert reply["status"] == "running", reply
        return reply["state"] == "running" and "at work" in reply["progress"] and reply

    job = eventually(look)["slurm"]
    assert far.run("squeue", "--local", "-h", "-o", "%i %T") == f"{job['job_id']} RUNNING"
    stopped = server.call("cancel_run", run_id=run["run_id"])
    assert (stopped["status"], stopped["slurm"]["state"]) == ("cancelled", "CANCELLED")
    assert not processes_of(run["run_id"])
    return job


def test_a_job_sent_to_another_cluster_is_followed_and_cancelled(clusters, impostor):
    near, far = clusters
    Path("c.yaml").write_text("slurm: {options: [--clusters=far]}")
    server = impostor("echo at work; exec sleep 1000", "--config", "c.yaml", env=near.env)
    assert follow_and_cancel(server, far)["cluster"] == "far"


def test_an_array_on_another_cluster_is_merged(clusters, serve, water):
    server = serve(env=clusters[0].env | {"SLURM_CLUSTERS": "far"})
    call = {"input_pdb": str(water), "charge": 0, "executor": "slurm", "wait_seconds": PATIENCE}
    reply = server.call("compute_frequencies", **call, slurm_array=2)
    assert (reply["status"], reply["slurm"]["cluster"]) == ("ok", "far")
    assert reply["summary"]["merged"]["n_tasks"] == 2


def test_a_job_that_a_federation_moved_is_followed_and_cancelled(clusters, impostor):
    near, far = clusters
    near.run("sacctmgr", "-i", "add", "federation", "both", "clusters=near,far")
    eventually(lambda: "Yes/Yes" in near.run("scontrol", "show", "federation"))
    job = follow_and_cancel(impostor("echo at work; exec sleep 1000", env=near.env), far)
    assert near.run("squeue", "-h", "-a", "-t", "all", "-j", job["job_id"], "-o", "%T") == "REVOKED"
