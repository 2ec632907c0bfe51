"""The wire protocol, from outside."""

import json
import os
import random
import signal
import subprocess
from pathlib import Path

import jsonschema
import pytest
from support import (
    BIN,
    MODERN,
    PATIENCE,
    REVISIONS,
    SANITIZED,
    eventually,
    is_alive,
    peak_megabytes,
    processes_of,
)

ROOT_TOOLS = ["root_python", "root_cpp"]
MLMM_TOOLS = ["define_layer", "run_single_point_oniom", "optimize_geometry"]
VERSION = "io.modelcontextprotocol/protocolVersion"
ENDLESS = {"charge": 0, "thresh": "never"}


@pytest.fixture(scope="module")
def schemas(node_clients):
    found = json.loads(subprocess.check_output(["node", "schemas.mjs"], cwd=node_clients))
    # No package has the first revision's schema. The next one only adds to it, and the SDK of that
    # time checks it in test_sdk_clients.py. MCP_SPEC may name a checkout of the specification.
    found[REVISIONS[0]] = found[REVISIONS[1]]
    if spec := os.environ.get("MCP_SPEC"):
        found = {
            r: json.loads(Path(spec, "schema", r, "schema.json").read_text()) for r in REVISIONS
        }
    return found


def check(schema, name, instance):
    section = "$defs" if "$defs" in schema else "definitions"
    jsonschema.validators.validator_for(schema)(schema | {"$ref": f"#/{section}/{name}"}).validate(
        instance
    )


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.usefixtures("with_root")
def test_replies_fit_the_schema_of_each_revision(serve, schemas, revision, peptide):
    server, schema = serve(revision), schemas[revision]
    if revision == MODERN:
        check(schema, "DiscoverResult", server.request("server/discover")["result"])
        server.start("subscriptions/listen", notifications={"toolsListChanged": True})
    else:
        check(schema, "InitializeResult", server.greeting["result"])
        assert server.greeting["result"]["protocolVersion"] == revision
        assert server.request("ping")["result"] == {}
    listing = server.request("tools/list")["result"]
    check(schema, "ListToolsResult", listing)
    tools = {tool["name"]: tool for tool in listing["tools"]}
    system = {"input_pdb": str(peptide.pdb), "parm7": str(peptide.parm), "charge": 0}
    for name, arguments in [
        ("root_python", {"code": "import time; print('hello'); time.sleep(0.3)"}),
        ("root_cpp", {"code": "no_such_name();"}),
        (
            "define_layer",
            {"input_pdb": str(peptide.plain), "output_pdb": "l.pdb", "model_indices": "1-6"},
        ),
        ("run_single_point_oniom", system),
        ("optimize_geometry", system | {"max_cycles": 1}),
        ("optimize_geometry", {"input_pdb": "missing.pdb"}),
        ("optimize_geometry", {"input_pdb": "missing.pdb", "wait_seconds": 0}),
        ("list_runs", {}),
    ]:
        reply = server.call(name, **arguments)
        check(schema, "CallToolResult", server.result)
        assert ("structuredContent" in server.result) == (revision >= "2025-06-18")
        has_schema = revision >= "2025-06-18" and not name.startswith("root_")  # they have images
        assert ("outputSchema" in tools[name]) == has_schema
        if "outputSchema" in tools[name]:
            assert server.result["structuredContent"] == reply
            jsonschema.validate(reply, tools[name]["outputSchema"])
    prompts = server.request("prompts/list")["result"]
    check(schema, "ListPromptsResult", prompts)
    for prompt in prompts["prompts"]:
        given = {a["name"]: "x" for a in prompt["arguments"]}
        reply = server.request("prompts/get", name=prompt["name"], arguments=given)
        check(schema, "GetPromptResult", reply["result"])
    templates = server.request("resources/templates/list")["result"]
    check(schema, "ListResourceTemplatesResult", templates)
    resources = server.request("resources/list")["result"]
    check(schema, "ListResourcesResult", resources)
    for resource in resources["resources"][:3]:
        reply = server.request("resources/read", uri=resource["uri"])
        check(schema, "ReadResourceResult", reply["result"])
    assert server.request("tools/call", name="nothing")["error"]["code"] == -32602
    assert server.request("no/such/method")["error"]["code"] == -32601
    assert any(n["method"] == "notifications/progress" for n in server.notifications)
    for notification in server.notifications:
        check(schema, "ServerNotification", notification)
    for message in server.replies.values():
        check(schema, "JSONRPCMessage", message)
    assert all(("annotations" in tool) == (revision >= "2025-03-26") for tool in tools.values())


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (["retort", "serve"], ROOT_TOOLS + MLMM_TOOLS),
        (["retort", "serve", "--tools", "root"], ROOT_TOOLS),
        (["root_mcp_server"], ROOT_TOOLS),
        (["mlmm-mcp"], MLMM_TOOLS),
    ],
)
def test_programs_list_plain_described_tools_and_start_nothing(serve, command, names):
    server = serve(command=[BIN / command[0], *command[1:]])
    tools = server.request("tools/list")["result"]["tools"]
    assert [tool["name"] for tool in tools if tool["name"] in ROOT_TOOLS + MLMM_TOOLS] == names
    assert server.children() == []
    for tool in tools:
        assert tool["title"] and tool["annotations"] and 200 < len(tool["description"]) < 2048
        assert set(tool["inputSchema"]) == {"type", "properties", "required"}
        for parameter in tool["inputSchema"]["properties"].values():
            assert isinstance(parameter["type"], str) and parameter.get("description") != ""
            assert (parameter["type"] == "array") == ("items" in parameter)


def test_an_id_cannot_pass_for_the_list_of_tools(serve):
    server = serve()
    for odd in ('"tools":[', "tools", '\\"tools":[]'):
        server.send({"jsonrpc": "2.0", "id": odd, "method": "tools/list"})
        assert server.wait(odd)["result"] == server.request("tools/list")["result"]


def test_eras(serve):
    server = serve(None)
    assert server.request("tools/list")["error"]["code"] == -32602
    assert server.request("tools/list", _meta={VERSION: MODERN})["error"]["code"] == -32602
    error = server.request("tools/list", _meta={VERSION: "1900-01-01"})["error"]
    assert error["code"] == -32022
    assert error["data"] == {"supported": REVISIONS[::-1], "requested": "1900-01-01"}
    server.revision = MODERN
    assert server.request("server/discover")["result"]["resultType"] == "complete"
    assert server.request("ping")["error"]["code"] == -32601
    server.revision = None
    assert (
        server.request("initialize", protocolVersion="1999")["result"]["protocolVersion"]
        == "2025-11-25"
    )
    assert "resultType" not in server.request("tools/list")["result"]


def test_batches_only_in_their_revision(serve, water):
    call = {"name": "run_single_point_oniom", "arguments": {"input_pdb": str(water), "charge": 0}}
    batch = [
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": call},
        {"jsonrpc": "2.0", "id": "b", "method": "ping"},
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        5,
    ]
    server = serve("2025-03-26")
    server.send(batch)
    assert {reply["id"]: "result" in reply for reply in server.receive()} == {
        "a": True,
        "b": True,
        None: False,
    }
    server.send([{"jsonrpc": "2.0", "id": i, "method": "tools/list"} for i in range(101)])
    assert "1 to 100 messages" in server.receive()["error"]["message"]
    server = serve("2025-06-18")
    server.send(batch)
    assert server.receive()["error"]["code"] == -32600


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{not json", -32700),
        (b'{"jsonrpc":"2.0","id":9,"method":"\xff"}', -32700),
        (b"[" * 100_000, -32700),
        (b'"' + b"x" * (17 << 20) + b'"', -32600),
        (b"42", -32600),
        (b'{"id":9,"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":9,"method":"ping","params":3}', -32600),
    ],
    ids=["syntax", "utf8", "deep", "huge", "scalar", "version", "id", "params"],
)
def test_bad_messages_get_an_error_and_the_server_goes_on(serve, line, code):
    server = serve()
    server.send(line)
    assert server.receive()["error"]["code"] == code
    server.send(b"\r")
    assert server.request("ping")["result"] == {}


def test_mangled_messages_never_stop_the_server(serve):
    server, rng = serve("2025-03-26"), random.Random(1)
    junk = [
        None,
        0,
        1.5,
        "",
        "x",
        [],
        {},
        [[]],
        True,
        "\0",
        {"_meta": 1},
        "tools/call",
        "tools/list",
        "initialize",
    ]
    for _ in range(500):
        params = {
            "name": rng.choice([*junk, "define_layer"]),
            "arguments": rng.choice([*junk, {"input_pdb": rng.choice(junk)}]),
            "_meta": rng.choice([*junk, {VERSION: rng.choice(junk)}]),
            "requestId": rng.choice(junk),
        }
        message = {"jsonrpc": "2.0", "id": "fuzz", "method": "tools/call", "params": params}
        message[rng.choice(["id", "method", "params", "other", "other"])] = rng.choice(junk)
        server.send(message)
    server.last_id = 1000
    assert server.request("ping")["result"] == {}


def test_arguments_are_coerced(serve, water):
    reply = serve().call(
        "optimize_geometry",
        input_pdb=str(water),
        parm7="null",
        charge="0",
        multiplicity=1.0,
        thresh="",
        backend=None,
        microiter="False",
        dump_trajectory=1,
        freeze_atoms=[1],
        dist_freeze=[[1, 2, 1.0]],
        bias_k="1e2",
        extra_args='["--max-cycles", 2]',
        timeout_seconds="100",
    )
    assert (reply["exit_code"], reply["summary"]["n_opt_cycles"]) == (4, 2)
    assert reply["argv"][5:] == [
        "--input",
        str(water),
        "--charge",
        "0",
        "--multiplicity",
        "1",
        "--freeze-atoms",
        "[1]",
        "--dist-freeze",
        "[[1,2,1.0]]",
        "--bias-k",
        "100.0",
        "--no-microiter",
        "--dump",
        "--max-cycles",
        "2",
    ]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "input_pdb"),
        ({"input_pdb": "a\0b"}, "input_pdb"),
        ({"input_pdb": "a", "charge": "1.5"}, "charge"),
        ({"input_pdb": "a", "chrage": 1}, "chrage"),
        ({"input_pdb": "a", "timeout_seconds": -1}, "timeout_seconds"),
        ({"input_pdb": "a", "extra_args": "-q 1"}, "extra_args"),
    ],
)
def test_bad_arguments_are_named(serve, arguments, named):
    server = serve()
    assert named in server.call("optimize_geometry", **arguments)["error"]
    assert server.result["isError"]
    error = serve("2025-06-18").request(
        "tools/call", name="optimize_geometry", arguments=arguments
    )["error"]
    assert error["code"] == -32602 and named in error["message"]


def test_it_answers_while_a_tool_runs_and_says_nothing_after_cancelling(serve, water):
    server = serve()
    slow = server.start_call("optimize_geometry", input_pdb=str(water), **ENDLESS)
    server.wait_for_progress("cycle")
    (run,) = server.call("list_runs")["runs"]
    assert len(processes_of(run["run_id"])) == 2
    assert server.call("run_single_point_oniom", input_pdb=str(water), charge=0)["status"] == "ok"
    counts = [
        n["params"]["progress"]
        for n in server.notifications
        if n["params"]["progressToken"] == f"p{slow}"
    ]
    assert counts == sorted(set(counts))
    server.cancel(slow)
    server.request("ping")
    eventually(lambda: not processes_of(run["run_id"]))
    assert server.record(run["run_id"])["state"] == "cancelled"
    server.send({"jsonrpc": "2.0", "id": "last", "method": "ping"})
    assert server.receive()["id"] == "last"
    assert slow not in server.replies


@pytest.mark.parametrize("ending", ["eof", signal.SIGTERM, signal.SIGKILL])
@pytest.mark.usefixtures("with_root")
def test_nothing_but_a_run_outlives_the_server(serve, water, ending):
    server = serve()
    pids = (
        []
        if ending == signal.SIGKILL
        else [
            int(
                server.python("import subprocess; subprocess.Popen(['sleep', '1000']).pid")["value"]
            )
        ]
    )
    server.start_call(
        "root_cpp", code='printf("spinning\\n"); for (volatile bool on = true; on;) {}'
    )
    server.start_call("root_python", code="'queued'")
    server.start_call("optimize_geometry", input_pdb=str(water), **ENDLESS)
    server.wait_for_progress("spinning")
    server.wait_for_progress("cycle")
    (run,) = server.call("list_runs")["runs"]
    assert server.children() and len(processes_of(run["run_id"])) == 2
    pids += server.children()
    if ending == "eof":
        server.close()
    else:
        server.process.send_signal(ending)
    assert server.process.wait() == (-9 if ending == signal.SIGKILL else 0)
    eventually(lambda: not any(map(is_alive, pids)))
    following = serve()
    assert following.call("get_run", run_id=run["run_id"], wait_seconds=0.3)["status"] == "running"
    assert following.call("cancel_run", run_id=run["run_id"])["status"] == "cancelled"


@pytest.mark.parametrize("ending", ["eof", "signal"])
def test_a_subscription_is_closed_at_shutdown(serve, schemas, ending):
    server = serve(MODERN)
    number = server.start("subscriptions/listen", notifications={})
    server.receive()
    server.close() if ending == "eof" else server.process.terminate()
    closing, cancelled = server.receive(), server.receive()
    assert closing["id"] == cancelled["params"]["requestId"] == number
    assert closing["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == number
    check(schemas[MODERN], "SubscriptionsListenResult", closing["result"])
    check(schemas[MODERN], "CancelledNotification", cancelled)
    assert server.process.wait(PATIENCE) == 0


def test_replies_that_nobody_reads_are_not_piled_up_and_none_is_lost():
    def line(number, method):
        return json.dumps({"jsonrpc": "2.0", "id": number, "method": method}).encode() + b"\n"

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1 << 16}
    with subprocess.Popen([BIN / "retort", "serve"], **pipes) as server:
        server.stdin.write(line(0, "initialize") + line(1, "tools/list"))
        server.stdin.flush()
        assert server.stdout.readline() and server.stdout.readline()
        before = peak_megabytes(server.pid)
        server.stdin.write(b"".join(line(i, "tools/list") for i in range(3000)))
        server.stdin.flush()  # which is more than a pipe holds, so the server has been at work
        for i in range(3000):
            assert server.stdout.readline().startswith(b'{"jsonrpc":"2.0","id":%d,' % i)
        assert SANITIZED or peak_megabytes(server.pid) - before < 10


def test_requests_in_flight_are_limited(serve):
    server = serve(MODERN)
    first, *_ = (server.start("subscriptions/listen", notifications={}) for _ in range(1000))
    assert "too many requests" in server.request("tools/list")["error"]["message"]
    server.cancel(first)
    assert "result" in server.request("tools/list")


def test_hints_are_true(serve):
    hints = {t["name"]: t["annotations"] for t in serve().request("tools/list")["result"]["tools"]}
    for name in ("check_model", "plot_trajectory", "run_full_pipeline", "optimize_geometry"):
        assert not hints[name]["readOnlyHint"] and hints[name]["openWorldHint"]  # --calc-file
    for name, hint in hints.items():
        assert hint["idempotentHint"] == (hint["readOnlyHint"] or name == "cancel_run"), name
    assert hints["detect_bond_changes"]["readOnlyHint"] and hints["get_run"]["readOnlyHint"]


def test_it_leaves_when_its_parent_dies_though_its_input_stays_open():
    read_end, write_end = os.pipe()
    script = 'exec 3<&0; "$0" serve <&3 3<&- & echo $!; exec sleep 1000'
    with subprocess.Popen(
        ["sh", "-c", script, BIN / "retort"], stdin=read_end, stdout=subprocess.PIPE
    ) as parent:
        pid = int(parent.stdout.readline())
        os.write(write_end, b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        assert json.loads(parent.stdout.readline())["id"] == 1
        parent.kill()
    eventually(lambda: not is_alive(pid))
    os.close(read_end)
    os.close(write_end)


def test_input_and_output_may_be_files():
    Path("in").write_text('{"jsonrpc":"2.0","id":1,"method":"ping"}')
    with open("in") as source, open("out", "w") as sink:
        subprocess.run([BIN / "retort", "serve"], stdin=source, stdout=sink, check=True)
    assert json.loads(Path("out").read_text())["result"] == {}


@pytest.mark.usefixtures("with_root")
def test_both_benches_work_from_the_root_directory_with_no_environment(serve, water, tmp_path):
    # Only the records are sent elsewhere, to keep them out of the home directory.
    server = serve(
        command=[
            "/usr/bin/env",
            "-i",
            "-C",
            "/",
            f"RETORT_STATE_DIR={tmp_path}",
            BIN / "retort",
            "serve",
        ]
    )
    assert (
        server.cpp("#include <regex>\nstd::string(gSystem->pwd())")["value"] == '(std::string) "/"'
    )
    assert (
        server.call(
            "run_single_point_oniom", input_pdb=str(water), charge=0, out_dir=str(tmp_path)
        )["status"]
        == "ok"
    )
