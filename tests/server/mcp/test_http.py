"""Streamable HTTP: the gate, both eras, and the official clients and conformance suite."""

import asyncio
import importlib.util
import json
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from http_client import LEGACY, messages
from support import BIN, MODERN, PATIENCE, eventually, need, peak_megabytes, processes_of

ENDLESS = {"charge": 0, "thresh": "never", "max_cycles": 10**8}


def test_the_gate(listen):
    server = listen()
    ping = {"id": 1, "method": "ping"}
    for headers, status in [
        ({}, 200),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": f"Bearer {server.token[:-1]}"}, 401),
        ({"Authorization": f"Bearer {server.token}0"}, 401),
        ({"Authorization": f"Basic {server.token}"}, 401),
        ({"Authorization": f"bearer {server.token}"}, 200),
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": f"http://localhost.example.org:{server.port}"}, 403),
        ({"Origin": f"http://localhost:{server.port + 1}"}, 403),
        ({"Origin": f"http://localhost:{server.port}"}, 200),
        ({"Host": f"example.org:{server.port}"}, 403),
        ({"Host": "example.org@localhost"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # a tunnel
        ({"Host": "[::1]:9000"}, 200),
        ({"Content-Type": "text/plain"}, 415),
        ({"Mcp-Session-Id": "gone"}, 404),
        ({"MCP-Protocol-Version": "1999-01-01"}, 400),
    ]:
        response = server.open(ping, headers)
        assert response.status == status, headers
        assert ("result" in json.load(response)) == (status == 200)
        assert ("WWW-Authenticate" in response.headers) == (status == 401)
    assert server.open(None, method="GET").status == 405
    assert server.open(ping, path="/").status == 404
    assert server.open({"method": "notifications/initialized"}).status == 202
    for body, status in [(b"", 400), (b"{", 400), (b"[]", 400), (b" " * (17 << 20), 413)]:
        assert server.open(body).status == status
    listening = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]
    mine = [r[1] for r in listening if r[3] == "0A" and r[1].endswith(f":{server.port:04X}")]
    assert mine == [f"0100007F:{server.port:04X}"]


def test_tokens(listen):
    first, second = listen(), listen()
    assert first.token == second.token and len(first.token) == 64
    assert stat.S_IMODE(first.token_file.stat().st_mode) == 0o600
    assert listen("--token-file", "other").token != first.token
    chosen = listen(env={"RETORT_TOKEN": "a-token-of-my-own"})
    assert chosen.modern("tools/list", {"Authorization": f"Bearer {first.token}"}).status == 401
    assert chosen.modern("tools/list", {"Authorization": "Bearer a-token-of-my-own"}).status == 200
    Path("short").touch(0o600)
    Path("other").chmod(0o644)
    for words, complaint in [
        (["--token-file", "other"], "other users may read"),
        (["--token-file", "short"], "at least 16"),
        (["--port", str(first.port)], "Address already in use"),
    ]:
        command = [BIN / "retort", "serve", "--http", *words]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        assert done.returncode and complaint in done.stderr


def test_modern_headers_must_agree_with_the_body(listen):
    server = listen()
    for headers, status in [
        ({"Mcp-Name": "=?base64?bGlzdF9ydW5z?="}, 200),
        ({"Mcp-Name": "get_run"}, 400),
        ({"Mcp-Name": None}, 400),
        ({"Mcp-Method": "tools/list"}, 400),
        ({"MCP-Protocol-Version": LEGACY}, 400),
        ({"Mcp-Session-Id": "ignored"}, 200),
    ]:
        response = server.modern("tools/call", headers, name="list_runs")
        assert response.status == status
        assert json.load(response).get("error", {}).get("code") == (
            -32020 if status == 400 else None
        )
    assert server.modern("initialize").status == 404


def test_progress_streams_and_a_modern_hang_up_cancels(listen, water):
    server = listen()
    arguments = {"input_pdb": str(water)} | ENDLESS
    response = server.modern("tools/call", name="optimize_geometry", arguments=arguments)
    connection = server.connection
    assert response.headers["Content-Type"] == "text/event-stream"
    assert any("cycle" in message["params"]["message"] for message in messages(response))
    (run,) = server.call("list_runs")["runs"]
    response.close()
    connection.close()
    assert server.call("get_run", run_id=run["run_id"], wait_seconds=100)["status"] == "cancelled"
    plain = server.modern(
        "tools/call",
        {"Accept": "application/json"},
        name="run_single_point_oniom",
        arguments={"input_pdb": str(water), "charge": 0},
    )
    assert json.load(plain)["result"]["structuredContent"]["status"] == "ok"


@pytest.mark.parametrize("ending", ["notification", "delete", "shutdown"])
def test_a_legacy_call_outlasts_a_hang_up_and_belongs_to_its_session(listen, water, ending):
    server = listen()
    mine, other = server.session(), server.session()
    params = {"name": "optimize_geometry", "arguments": {"input_pdb": str(water)} | ENDLESS}
    server.open({"id": 7, "method": "tools/call", "params": params}, mine).close()
    server.connection.close()
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 7}}
    assert server.open(cancel, other).status == server.open(cancel).status == 202
    (run,) = server.call("list_runs")["runs"]
    assert server.call("get_run", run_id=run["run_id"], wait_seconds=0.5)["status"] == "running"
    if ending == "notification":
        server.open(cancel, mine)
    elif ending == "delete":
        assert server.open(None, mine, method="DELETE").status == 200
        assert server.open({"id": 1, "method": "ping"}, mine).status == 404
    else:
        stream = server.modern("subscriptions/listen", notifications={})
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0
        opening, closing = messages(stream)
        assert opening["method"] == "notifications/subscriptions/acknowledged"
        assert closing["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == closing["id"]
    if ending != "notification":
        following = listen()
        wait = {"run_id": run["run_id"], "wait_seconds": 0.3}
        assert following.call("get_run", **wait)["status"] == "running"
        following.call("cancel_run", run_id=run["run_id"])
    eventually(lambda: not processes_of(run["run_id"]))


@pytest.mark.once
def test_it_answers_after_each_of_fifty_rounds_beyond_its_connection_limit(listen):
    server = listen()
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    idle = len(list(descriptors.iterdir()))
    for _ in range(50):
        held = []
        for accepted in (100, 200, 256):  # more at once overflow the backlog, which costs a second
            held += [socket.create_connection(("127.0.0.1", server.port)) for _ in range(100)]
            eventually(lambda n=accepted: len(list(descriptors.iterdir())) >= idle + n)
        server.process.send_signal(signal.SIGSTOP)  # so that it sees them all go at once
        for connection in held:
            connection.close()
        server.process.send_signal(signal.SIGCONT)
        assert server.open({"id": 1, "method": "ping"}).status == 200
        server.connection.close()


def test_a_session_keeps_its_revision(listen):
    server = listen()
    batch = b'[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"ping"}]'
    assert len(json.load(server.open(batch, server.session("2025-03-26")))) == 2
    assert server.open(batch, server.session()).status == 400
    listing = json.load(
        server.open({"id": 1, "method": "tools/list"}, server.session("2024-11-05"))
    )
    assert "annotations" not in listing["result"]["tools"][0]


@pytest.mark.once
def test_sessions_that_are_never_ended_take_no_more_room(listen):
    server = listen()
    oldest, used = server.session(), server.session()
    peaks = []
    for _ in range(3):
        for _ in range(700):
            server.session()
        assert server.open({"id": 1, "method": "ping"}, used).status == 200
        peaks.append(peak_megabytes(server.process.pid))
    assert server.open({"id": 1, "method": "ping"}, oldest).status == 404
    assert peaks[2] - peaks[1] < 0.5


@pytest.mark.once
@pytest.mark.parametrize(("mode", "revision"), [("legacy", LEGACY), ("auto", MODERN)])
def test_python_sdk(listen, water, mode, revision):
    need(importlib.util.find_spec("mcp"), "The Python SDK")
    import mcp
    from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

    server = listen()

    async def talk():
        web = create_mcp_http_client(headers={"Authorization": f"Bearer {server.token}"})
        async with (
            web,
            mcp.Client(streamable_http_client(server.url, http_client=web), mode=mode) as client,
        ):
            assert client.protocol_version == revision
            arguments = {"input_pdb": str(water), "charge": 0, "wait_seconds": 0}
            run = (await client.call_tool("optimize_geometry", arguments)).structured_content
            follow = {"run_id": run["run_id"], "wait_seconds": PATIENCE}
            final = (await client.call_tool("get_run", follow)).structured_content
            file = await client.read_resource(f"retort://runs/{run['run_id']}/files/summary.json")
            return run, final, json.loads(file.contents[0].text)

    run, final, summary = asyncio.run(talk())
    assert (run["status"], final["status"], summary["status"]) == ("running", "ok", "converged")


BOTH = "tools-list resources-list prompts-list dns-rebinding-protection server-sse-multiple-streams"
SCENARIOS = {
    LEGACY: f"{BOTH} server-initialize server-session-lifecycle ping logging-set-level",
    MODERN: f"{BOTH} caching sep-2164-resource-not-found http-header-validation server-stateless",
}
# These call tools that only the suite's own example server has, as do all other scenarios.
NEED_FIXTURES = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


@pytest.mark.once
@pytest.mark.parametrize("revision", SCENARIOS)
def test_the_official_conformance_suite(listen, node_clients, revision):
    server = listen("--no-auth")  # the suite cannot send a token
    suite = node_clients / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
    for scenario in SCENARIOS[revision].split():
        words = ["--url", server.url, "--scenario", scenario, "--spec-version", revision]
        subprocess.run(
            ["node", suite, "server", *words, "-o", scenario], capture_output=True, check=False
        )
        (report,) = Path(scenario).rglob("checks.json")
        checks = [c for c in json.loads(report.read_text()) if c["id"] not in NEED_FIXTURES]
        assert [c for c in checks if c["status"] in ("FAILURE", "WARNING")] == []
        assert any(check["status"] == "SUCCESS" for check in checks), scenario
