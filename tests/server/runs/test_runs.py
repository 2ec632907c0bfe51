"""Runs that outlive their call: waits, the queue, tasks, resources and `retort runs`."""

import base64
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import BIN, MODERN, PATIENCE, assert_digest_of, end_runs, eventually, processes_of

SP, OPT = "run_single_point_oniom", "optimize_geometry"
ENDLESS = {"charge": 0, "thresh": "never", "max_cycles": 10**8}
# Stands in for a calculation that lasts until the test makes the file `go` in its out_dir.
HELD = """echo "threads $OMP_NUM_THREADS"
while [ ! -e "$4/go" ]; do sleep 0.05; done
printf '{"run_id": "%s"}' "$MLMM_RUN_ID" | tee "$4/summary.json" > "$4/result.json"
"""
TASKS = {
    "io.modelcontextprotocol/clientCapabilities": {
        "extensions": {"io.modelcontextprotocol/tasks": {}}
    }
}


@pytest.fixture(autouse=True)
def _no_run_is_left(tmp_path):
    yield
    end_runs(tmp_path)


def begin(server, **more):
    reply = server.call(SP, input_pdb="x", wait_seconds=0, **more)
    assert (reply["status"], reply["exit_code"]) == ("running", None)
    return reply


def release(run):
    Path(run["out_dir"], "go").touch()


def get(server, run, wait=0):
    return server.call("get_run", run_id=run["run_id"], wait_seconds=wait)


def await_progress(server, run, text):
    return eventually(lambda: text in (p := get(server, run)["progress"]) and p)


def runs(*words, code=0):
    done = subprocess.run(
        [BIN / "retort", "runs", *words], capture_output=True, text=True, check=False
    )
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def test_a_run_survives_its_servers_group_and_a_new_server_has_its_envelope(serve, water):
    first = serve(command=[BIN / "mlmm-mcp", "--wait", "0", "--cores", "1"])
    blocker = first.call(OPT, input_pdb=str(water), **ENDLESS)
    await_progress(first, blocker, "cycle")
    run = first.call(OPT, input_pdb=str(water), charge=0)
    assert (run["status"], run["state"]) == ("running", "queued")
    os.killpg(first.process.pid, signal.SIGKILL)
    first.process.wait()

    second = serve()
    assert get(second, run)["progress"] == "queued behind 1 run"
    assert {os.getsid(pid) for pid in processes_of(blocker["run_id"])}.isdisjoint(
        {first.process.pid}
    )
    stopped = second.call("cancel_run", run_id=blocker["run_id"])
    assert stopped["status"] == "cancelled" and not processes_of(blocker["run_id"])
    late = get(second, run, PATIENCE)
    direct = second.call(OPT, input_pdb=str(water), charge=0, cpus=1)
    assert list(late) == list(direct) and late["run_id"] == run["run_id"]
    assert (late["status"], late["summary"]["status"]) == ("ok", "converged")
    assert late["summary"]["energy_hartree"] == direct["summary"]["energy_hartree"]
    assert second.call("cancel_run", run_id=run["run_id"]) == late


def test_a_quick_run_is_answered_within_its_wait_and_keeps_its_envelope(serve, water):
    server = serve()
    call = {"input_pdb": str(water), "charge": 0, "out_dir": "same", "wait_seconds": PATIENCE}
    first = server.call(SP, **call)
    assert first["status"] == server.call(SP, **call)["status"] == "ok"
    assert get(server, first) == first


@pytest.mark.parametrize("wait", [None, 1000])
def test_a_call_takes_its_run_along_if_cancelled_but_not_if_abandoned(impostor, wait):
    server = impostor(HELD, "--cores", "2")
    taken_back = server.start_call(SP, input_pdb="x", cpus=1, wait_seconds=wait)
    server.start_call(SP, input_pdb="x", cpus=1, wait_seconds=wait)
    abandoned, cancelled = server.call("list_runs")["runs"]
    server.cancel(taken_back)
    server.cancel(server.start_call("get_run", run_id=abandoned["run_id"], wait_seconds=1000))
    assert server.close() == 0
    server = impostor(None)
    assert get(server, cancelled, PATIENCE)["status"] == "cancelled"
    release(abandoned)
    assert get(server, abandoned, PATIENCE)["status"] == "ok"


def test_cancelling_ends_even_stubborn_descendants_and_queued_runs(impostor):
    server = impostor("trap '' TERM; sleep 1000 & echo started; wait", "--cores", "1")
    running, queued = begin(server), begin(server)
    await_progress(server, running, "started")
    assert len(processes_of(running["run_id"])) == 3
    for run, code in [(queued, None), (running, 137)]:
        reply = server.call("cancel_run", run_id=run["run_id"])
        assert (reply["status"], reply["exit_code"]) == ("cancelled", code)
        assert reply["hint"].startswith("the run was cancelled") and "memory" not in str(reply)
        eventually(lambda: not processes_of(run["run_id"]))  # noqa: B023


def test_a_run_that_died_says_so_and_frees_its_place(serve, water):
    server = serve(command=[BIN / "mlmm-mcp", "--wait", "0", "--cores", "1"])
    run = server.call(OPT, input_pdb=str(water), **ENDLESS)
    await_progress(server, run, "cycle")
    following = server.call(SP, input_pdb=str(water), charge=0)
    os.kill(server.record(run["run_id"])["supervisor_pid"], signal.SIGKILL)
    reply = get(server, run, PATIENCE)
    assert (reply["status"], reply["exit_code"]) == ("died", None)
    assert OPT in reply["hint"] and "cycle" in reply["stdout_tail"]
    assert reply["verdict"].startswith("There is no result, for the run ")
    eventually(lambda: not processes_of(run["run_id"]))
    assert get(server, following, PATIENCE)["status"] == "ok"
    assert [r["run_id"] for r in server.call("list_runs", state="died")["runs"]] == [run["run_id"]]


def test_the_timeout_holds_with_no_server(impostor):
    server = impostor(HELD)
    run = begin(server, timeout_seconds=0.5)
    server.process.kill()
    eventually(lambda: server.record(run["run_id"])["state"] == "ended")
    reply = json.loads(runs("show", run["run_id"][:8]))
    assert (reply["exit_code"], reply["stderr_tail"]) == (124, "TIMEOUT after 0.5 s")


def test_twenty_runs_from_two_servers_share_the_cores_in_order(impostor):
    servers = [impostor(HELD, "--cores", "3"), impostor(None, "--cores", "3")]
    gate = begin(servers[0])
    assert await_progress(servers[0], gate, "threads") == "threads 3"
    batch = [begin(servers[i % 2], cpus=2 if i in (0, 5) else None) for i in range(20)]
    await_progress(servers[0], batch[-1], "queued behind 20 runs")
    for run in [*batch, gate]:
        release(run)
    assert all(get(servers[1], run, PATIENCE)["status"] == "ok" for run in batch)
    records = [servers[0].record(run["run_id"]) for run in [gate, *batch]]
    assert [records[i]["threads"] for i in (1, 2, 6)] == [2, 1, 2]
    for record in records:
        moment = record["started_at"]
        going = [r for r in records if r["started_at"] <= moment < r["ended_at"]]
        assert sum(r["threads"] for r in going) <= 3
    assert not list(Path("state/queue").glob("*/[wh]*"))


def test_one_long_run_holds_up_neither_a_second_nor_a_utility(impostor):
    server = impostor(f'[ "$1" = sp ] || exit 0\n{HELD}', "--cores", "4")
    assert await_progress(server, begin(server), "threads") == "threads 4"
    assert await_progress(server, begin(server), "threads") == "threads 1"
    await_progress(server, begin(server), "queued behind 2 runs")
    assert server.call("define_layer", input_pdb="x", output_pdb="y")["status"] == "ok"
    Path("go").touch()
    brief = server.call(SP, input_pdb="x", out_dir=".", extra_args=["--help"], executor="slurm")
    assert brief["status"] == "ok" and "slurm" not in brief


def test_omp_num_threads_is_obeyed(impostor):
    server = impostor(HELD, "--cores", "8", env={"OMP_NUM_THREADS": "3"})
    assert await_progress(server, begin(server), "threads") == "threads 3"
    assert await_progress(server, begin(server, cpus=5), "threads") == "threads 5"


def test_runs_are_tasks_for_a_client_that_declares_them(impostor):
    server = impostor(HELD, revision=MODERN)
    extensions = server.request("server/discover")["result"]["capabilities"]["extensions"]
    assert extensions == {"io.modelcontextprotocol/tasks": {}}

    def ask(method, **params):
        return server.request(method, _meta=TASKS, **params)

    def settled(task):
        reply = ask("tasks/get", taskId=task["taskId"])["result"]
        return reply["status"] != "working" and reply

    done, stopped = (
        ask("tools/call", name=SP, arguments={"input_pdb": "x", "out_dir": out})["result"]
        for out in "ab"
    )
    assert (done["resultType"], done["status"], done["ttlMs"]) == ("task", "working", None)
    assert done["createdAt"] <= done["lastUpdatedAt"] and done["statusMessage"]
    server.close()
    server = impostor(None, revision=MODERN)
    assert "result" in ask("tasks/update", taskId=done["taskId"], inputResponses={})
    assert ask("tasks/cancel", taskId=stopped["taskId"])["result"]["resultType"] == "complete"
    assert eventually(lambda: settled(stopped))["status"] == "cancelled"
    Path("a/go").touch()
    final = eventually(lambda: settled(done))
    assert (final["resultType"], final["status"]) == ("complete", "completed")
    assert final["result"]["structuredContent"] == server.call("get_run", run_id=done["taskId"])
    for method in ("tasks/get", "tasks/update", "tasks/cancel"):
        assert ask(method, taskId="../x")["error"]["code"] == -32602
        error = server.request(method, taskId=done["taskId"])["error"]
        assert error["code"] == -32021 and error["data"]["requiredCapabilities"]["extensions"]
    assert server.call(SP, input_pdb="x", out_dir="a")["status"] == "ok"


def test_a_runs_files_are_resources(serve, water):
    server = serve()
    run = server.call(OPT, input_pdb=str(water), charge=0, out_dir="out")
    figure = server.call("plot_energy_diagram", energies="[0, 1]", output_png="figure.png")
    Path("out/sub").mkdir()
    Path("out/sub/a b%é.bin").write_bytes(b"\0\xff")
    Path("out/link").symlink_to(water)
    Path("out/huge").write_bytes(b"x" * (7 << 20))
    listed = {r["uri"]: r for r in server.request("resources/list")["result"]["resources"]}
    base = f"retort://runs/{run['run_id']}/"

    def read(uri):
        reply = server.request("resources/read", uri=uri)
        return reply["result"]["contents"][0] if "result" in reply else reply["error"]

    assert listed[base + "files/summary.json"]["mimeType"] == "application/json"
    assert_digest_of(run["summary"], json.loads(read(base + "files/summary.json")["text"]))
    assert run["stdout_tail"] == "..." and "Level: " in read(base + "logs/stdout.log")["text"]
    (odd,) = (uri for uri in listed if "/sub/" in uri)
    assert base64.b64decode(read(odd)["blob"]) == b"\0\xff"
    picture = read(f"retort://runs/{figure['run_id']}/files/figure.png")
    assert picture["uri"] in listed
    assert base64.b64decode(picture["blob"]) == Path("figure.png").read_bytes()
    assert "limit of 6 MiB" in read(base + "files/huge")["message"]
    for name in ("files/../water.xyz", "files/%2e%2e/water.xyz", "files/link", "files/sub", "x%00"):
        assert read(base + name)["code"] == -32002 and base + name not in listed


def test_lists_have_pages_and_stay_small(impostor):
    server = impostor("")
    ids = [server.call(SP, input_pdb="x", out_dir="o" * 200)["run_id"] for _ in range(25)]
    Path("o" * 200, "file").touch()
    short, cut = server.call("list_runs", limit=3), server.call("list_runs", limit=100)
    assert [run["run_id"] for run in short["runs"]] == ids[:-4:-1] and short["more"]
    assert cut["more"] and len(server.result["content"][0]["text"]) < 10_000
    while cut["more"]:
        page = server.call("list_runs", limit=100, cursor=cut["next_cursor"])
        cut = page | {"runs": cut["runs"] + page["runs"]}
    assert [run["run_id"] for run in cut["runs"]] == ids[::-1]
    assert "without a cursor" in server.call("list_runs", cursor="x")["error"]
    assert server.call("list_runs", state="active") == {"runs": [], "more": False}
    seen, page = [], {"nextCursor": ""}
    while "nextCursor" in page:
        page = server.request("resources/list", cursor=page["nextCursor"])["result"]
        seen += [resource["uri"] for resource in page["resources"]]
    assert seen == ["retort://guide", *(f"retort://runs/{i}/files/file" for i in ids[::-1])]
    assert server.request("resources/list", cursor="x")["error"]["code"] == -32602


def test_the_command_line(impostor):
    server = impostor(HELD, "--cores", "1")
    first, second = begin(server), begin(server)
    await_progress(server, first, "threads")
    header, newer, older, _ = runs().splitlines()
    assert header.split()[0] == "RUN" and "queued behind 1 run" in newer and "threads 1" in older
    assert "cancel it first" in runs("forget", first["run_id"], code=2)
    assert runs("cancel", second["run_id"][:8]) == f"{second['run_id']} cancelled\n"
    assert "status is cancelled" in runs("wait", second["run_id"], code=1)
    release(first)
    assert '"status": "ok"' in runs("wait", first["run_id"])
    runs("forget", second["run_id"])
    assert [row["status"] for row in json.loads(runs("--json"))["runs"]] == ["ok"]
    assert "there is no run" in runs("show", second["run_id"], code=1)


def test_disk_use_is_shown_and_old_runs_are_cleared(impostor):
    server = impostor(f'head -c 1000000 /dev/urandom > "$4/big"; [ -e hold ] || exit\n{HELD}')
    old, reused, named = (server.call(SP, input_pdb="x", out_dir=out) for out in ("", "", "mine"))
    Path("hold").touch()
    going = begin(server, out_dir=reused["out_dir"])
    await_progress(server, going, "threads")
    assert Path(old["out_dir"]).is_relative_to(server.state)
    assert 2e6 < json.loads(runs("--json"))["state_disk_bytes"] < 2.5e6
    assert re.search(r"Runs take 2\.\d.MB", runs())
    assert "--older-than" in runs("clear", code=2)
    assert "Cleared 0 runs" in runs("clear", "--older-than", "1")
    assert "Cleared 3 runs" in runs("clear", "--older-than", "0")
    assert [row["run_id"] for row in server.call("list_runs")["runs"]] == [going["run_id"]]
    assert [Path(r["out_dir"], "big").exists() for r in (old, reused, named)] == [False, True, True]


def test_records_that_cannot_be_read_are_named(impostor):
    server = impostor("")
    run = server.call(SP, input_pdb="x")
    path = server.state / "runs" / run["run_id"] / "run.json"
    record = json.loads(path.read_text())
    for text, complaint in [
        (json.dumps(record | {"version": 2}), "has version 2"),
        (json.dumps(record | {"state": 1}), "not a whole record"),
        ("{", "not a whole record"),
    ]:
        path.write_text(text)
        assert complaint in get(server, run)["error"] and server.result["isError"]
        assert server.call("list_runs")["runs"] == []
    assert "not the id of a run" in server.call("cancel_run", run_id="../..")["error"]


def test_settings_that_would_do_nothing_are_refused(serve):
    server = serve()
    assert "local run" in server.call(SP, input_pdb="x", slurm_time="5")["error"]
    assert "local slurm" in server.call(SP, input_pdb="x", executor="pbs")["error"]
    Path("c.yaml").write_text("slurm: {partiton: gpu}")
    for words, complaint in [
        (["--config", "c.yaml"], "slurm.partiton"),
        (["--port", "1"], "--http"),
    ]:
        done = subprocess.run(
            [BIN / "retort", "serve", *words], capture_output=True, text=True, check=False
        )
        assert done.returncode == 2 and complaint in done.stderr


def test_a_directory_that_a_record_could_not_name_is_refused(serve):
    os.mkdir(b"caf\xe9")
    server = serve(command=[BIN / "mlmm-mcp", "--workdir", b"caf\xe9"])
    assert "not UTF-8" in server.call(SP, input_pdb="x", out_dir="out")["error"]


def test_the_guide_and_the_prompts_name_only_what_there_is(serve):
    server = serve()
    tools = server.request("tools/list")["result"]["tools"]
    known = {name for tool in tools for name in [tool["name"], *tool["inputSchema"]["properties"]]}
    guide = server.request("resources/read", uri="retort://guide")["result"]["contents"][0]
    texts = [guide["text"]]
    for prompt in server.request("prompts/list")["result"]["prompts"]:
        given = {argument["name"]: "x" for argument in prompt["arguments"]}
        reply = server.request("prompts/get", name=prompt["name"], arguments=given)
        texts.append(reply["result"]["messages"][0]["content"]["text"])
    named = set(re.findall(r"\b[a-z]+_[a-z_\d]+\b", " ".join(texts)))
    assert len(named) > 25 and named - known == {"qm_charge", "next_step"}  # of replies
    study = next(text for text in texts if text.startswith("Study"))
    steps = "inspect_structure prepare_amber_topology make_droplet run_full_pipeline "
    steps += "compute_free_energy_profile analyse_residues screen_mutants"
    assert re.search(".*".join(steps.split()), study, re.S)


def test_prompts_and_the_guide_fit_the_bench(serve):
    server = serve(command=[BIN / "root_mcp_server"])
    guide = server.request("resources/read", uri="retort://guide")["result"]["contents"][0]["text"]
    assert "root_python" in guide and "get_run" not in guide
    names = [prompt["name"] for prompt in server.request("prompts/list")["result"]["prompts"]]
    assert names == ["explore_root_file", "fit_peak"]
    given = {"path": "/a/{quantity}.root", "quantity": "M"}
    (message,) = server.request("prompts/get", name="fit_peak", arguments=given)["result"][
        "messages"
    ]
    assert "/a/{quantity}.root, fit the peak in M, for all events" in message["content"]["text"]
    assert "'path'" in server.request("prompts/get", name="fit_peak")["error"]["message"]
    assert server.request("prompts/get", name="enzyme_barrier")["error"]["code"] == -32602
