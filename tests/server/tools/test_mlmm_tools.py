"""The ML/MM tools and their envelope."""

import json
import uuid
from pathlib import Path

import pytest
from support import BIN, PATIENCE, SHARED, eventually, is_alive, mlmm, needs_shared

SP = "run_single_point_oniom"
SUMMARY = """printf '{"run_id": "%s"}' "$MLMM_RUN_ID" > "$4/summary.json"; """
TWIN = 'cp "$4/summary.json" "$4/result.json"; '


def test_envelope_and_record(serve, water, tmp_path):
    server = serve(env={"HOME": str(tmp_path)})
    reply = server.call(SP, input_pdb=water.name, charge=0, out_dir="~/a b/-c")
    out = tmp_path / "a b/-c"
    assert list(reply) == [
        "schema_version",
        "status",
        "exit_code",
        "out_dir",
        "summary",
        "stderr_tail",
        "stdout_tail",
        "hint",
        "argv",
        "run_id",
    ]
    assert (reply["schema_version"], reply["status"], reply["exit_code"], reply["hint"]) == (
        "1.1",
        "ok",
        0,
        None,
    )
    assert reply["out_dir"] == str(out) and reply["argv"][:2] == [str(BIN / "mlmm"), "sp"]
    assert reply["summary"] == json.loads((out / "result.json").read_text())
    assert uuid.UUID(reply["run_id"]).version == 4 and reply["summary"]["run_id"] == reply["run_id"]
    record = json.loads((server.state / "runs" / reply["run_id"] / "run.json").read_text())
    assert (record["format"], record["version"], record["state"]) == ("retort-run", 1, "ended")
    assert (record["envelope"], record["cwd"]) == (reply, str(tmp_path))
    assert Path(server.call(SP, input_pdb=water.name, charge=0)["out_dir"]).name.startswith(
        "mlmm_mcp_sp_"
    )


def test_a_failure_has_its_summary_and_hint(serve, water):
    server = serve()
    reply = server.call(SP, input_pdb=str(water), charge=1)
    assert (reply["status"], reply["exit_code"], reply["summary"]["error_type"]) == (
        "failed",
        1,
        "ValueError",
    )
    assert reply["hint"].startswith("check -q and -m") and reply["stderr_tail"].endswith(
        reply["hint"]
    )
    reply = server.call("optimize_geometry", input_pdb=str(water), thresh="sloppy")
    assert (reply["exit_code"], reply["summary"]["error_type"]) == (2, "BadParameter")


def test_an_earlier_runs_summary_is_not_returned(serve, water):
    server = serve()
    call = {"input_pdb": str(water), "charge": 0, "out_dir": "out"}
    assert server.call(SP, **call, extra_args=["--dry-run"])["status"] == "summary_missing"
    assert server.call(SP, **call)["status"] == "ok"
    reply = server.call(SP, **call, extra_args=["--dry-run"])
    assert (reply["status"], reply["summary"]) == ("summary_run_mismatch", {})


@pytest.mark.parametrize(
    ("script", "status", "code"),
    [
        (SUMMARY + TWIN, "ok", 0),
        ("", "summary_missing", 0),
        ('echo "{" > "$4/summary.json"', "summary_parse_error", 0),
        ('echo "[]" > "$4/summary.json"', "summary_run_mismatch", 0),
        (SUMMARY, "summary_run_mismatch", 0),
        (SUMMARY + TWIN + 'echo >> "$4/result.json"', "summary_run_mismatch", 0),
        ("kill -9 $$", "failed", 137),
        (None, "failed", 127),
    ],
)
def test_statuses(impostor, script, status, code):
    reply = impostor(script).call(SP, input_pdb="x")
    assert (reply["status"], reply["exit_code"]) == (status, code)
    assert (reply["hint"] is None) == bool(reply["summary"]) == (status == "ok")


def test_tails_and_hint(impostor):
    reply = impostor(
        r"seq 100; echo; printf 'a; recover: no\nb; recover:  yes \n\377\n' >&2; exit 3"
    ).call(SP, input_pdb="x")
    assert reply["stdout_tail"].split("\n") == ["...", *map(str, range(41, 101))]
    assert reply["hint"] == "yes" and reply["stderr_tail"].endswith("\ufffd")


def test_a_reply_stays_small(impostor):
    long_summary = (
        """printf '{"run_id": "%s", "list": [%s]}' """
        '"$MLMM_RUN_ID" "$(seq -s, 9999)" > "$4/summary.json"; '
    )
    server = impostor(long_summary + TWIN + "seq -s' ' 99999; seq -s' ' 99999 >&2")
    reply = server.call(SP, input_pdb="x")
    assert len(server.result["content"][0]["text"]) < 10_000
    assert reply["summary"]["list"] == [
        1,
        2,
        3,
        4,
        5,
        f"... 9994 more in {reply['out_dir']}/summary.json",
    ]
    assert reply["stdout_tail"].endswith("99999")


def test_a_timeout_ends_the_process_group_and_keeps_the_tails(impostor):
    reply = impostor("trap '' TERM; sleep 1000 & echo $!; echo working >&2; wait").call(
        SP, input_pdb="x", timeout_seconds=1
    )
    assert (reply["status"], reply["exit_code"]) == ("failed", 124)
    assert (
        reply["stderr_tail"] == "TIMEOUT after 1 s\nworking" and "timeout_seconds" in reply["hint"]
    )
    eventually(lambda: not is_alive(int(reply["stdout_tail"])))


@pytest.mark.parametrize(
    ("tool", "word"),
    [
        *[
            (SP, word)
            for word in (
                "-o",
                "-oX",
                "--out-dir",
                "--OUT-DIR=x",
                "--out-json",
                "--no-out-json",
                "--out-json=false",
            )
        ],
        *[
            ("define_layer", word)
            for word in ("-ox", "--Output", "--out", "--output-file=x", "--output-prefix")
        ],
    ],
)
def test_extra_args_cannot_redirect_results(serve, tool, word):
    server = serve()
    place = {"out_dir" if tool == SP else "output_pdb": "never"}
    assert word in server.call(tool, input_pdb="x", extra_args=[word], **place)["error"]
    assert server.result["isError"] and not Path("never").exists() and not server.state.exists()


def test_yaml_is_not_overridden_by_defaults_and_workdir_is_kept(serve, water):
    Path("work").mkdir()
    Path("work/c.yaml").write_text("opt: {max_cycles: 2}\ncalc: {model_charge: 0}")
    server = serve(command=[BIN / "mlmm-mcp", "--workdir", "work"])
    summary = server.call(
        "optimize_geometry", input_pdb=f"../{water.name}", extra_args=["--config", "c.yaml"]
    )["summary"]
    assert (summary["status"], summary["n_opt_cycles"]) == ("not_converged", 2)


def test_each_parameter_has_words_of_its_own_and_the_list_stays_short(serve):
    tools = serve().request("tools/list")["result"]["tools"]
    for tool in tools:
        texts = [p["description"] for p in tool["inputSchema"]["properties"].values()]
        texts = [text for text in texts if "old scripts" not in text]
        assert len(set(texts)) == len(texts), tool["name"]
        assert not any("command line" in text or "As --" in text for text in texts), tool["name"]
    assert len(json.dumps(tools, separators=(",", ":"))) < 120_000


def test_a_rare_parameter_goes_through_extra_args(impostor):
    server = impostor("")
    assert "--model-indices" in server.call(SP, input_pdb="x", model_indices="1")["argv"]
    assert "extra_args" in server.call("run_irc", input_pdb="x", model_indices="1")["error"]


def test_get_run_returns_the_picture_that_the_tool_would_have(serve):
    server = serve()
    call = {"energies": "[0, 1]", "output_png": "d.png", "wait_seconds": 0}
    run_id = server.call("plot_energy_diagram", **call)["run_id"]
    assert server.call("get_run", run_id=run_id, wait_seconds=PATIENCE)["status"] == "ok"
    assert [block["type"] for block in server.result["content"]] == ["text", "image"]
    # This one has an output schema, which obliges it to give structured content.
    assert server.call("cancel_run", run_id=run_id) == server.result["structuredContent"]


@pytest.mark.parametrize(
    ("words", "needed"),
    [
        ("opt --stop-plateau-window 5", "--stop-plateau"),
        ("opt --stop-plateau-thresh 1", "--stop-plateau"),
        ("opt --bias-k 5", "--dist-freeze (1,2)"),
        ("opt --zero-based", "--dist-freeze (1,2)"),
    ],
)
def test_an_option_that_needs_another_is_warned_of(water, words, needed):
    command = [*words.split(), "-i", water, "-q", 0, "--dry-run"]
    assert f"has no effect without {needed.split()[0]}" in mlmm(*command).stderr
    assert mlmm(*command, *needed.split()).stderr == ""


@needs_shared
def test_every_parameter_of_the_contract_is_passed_on(impostor):
    server = impostor("")
    offered = {
        t["name"]: t["inputSchema"]["properties"]
        for t in server.request("tools/list")["result"]["tools"]
    }
    samples = {"string": "text", "integer": 3, "number": 2.5, "boolean": True, "array": ["text"]}
    contract = [
        t
        for t in json.loads((SHARED / "contract/mlmm-tools.json").read_text())["tools"]
        if t["name"] in offered
    ]
    assert len(contract) == 22
    without_effect = {
        "run_single_point_oniom": ("print_every", "convert_files"),
        "define_layer": ("radius_partial_hessian",),
    }
    for tool in contract:
        gone = without_effect.get(tool["name"], ())
        assert offered[tool["name"]].keys().isdisjoint(gone)
        tool["parameters"] = [p for p in tool["parameters"] if p["name"] not in gone]
        assert all(
            offered[tool["name"]][p["name"]]["type"] == p["type"] for p in tool["parameters"]
        )
        passed = {
            p["name"]: samples[p["type"]]
            for p in tool["parameters"]
            if p.get("flag") or p.get("flag_true")
        }
        argv = server.call(tool["name"], **passed)["argv"]
        assert sum(word.startswith("--") for word in argv) == len(passed) + bool(
            tool.get("needs_result_json")
        )
