"""The ML/MM tools and their envelope."""

import json
import re
import uuid
from pathlib import Path

import pytest
from support import (
    BIN,
    PATIENCE,
    PROJECT,
    SHARED,
    assert_digest_of,
    eventually,
    is_alive,
    mlmm,
    needs_shared,
)

SP = "run_single_point_oniom"
SUMMARY = """printf '{"run_id": "%s"}' "$MLMM_RUN_ID" > "$4/summary.json"; """
TWIN = 'cp "$4/summary.json" "$4/result.json"; '


def test_envelope_and_record(serve, water, tmp_path):
    server = serve(env={"HOME": str(tmp_path)})
    reply = server.call(SP, input_pdb=water.name, charge=0, out_dir="~/a b/-c")
    out = tmp_path / "a b/-c"
    assert list(reply) == [
        "verdict",
        "next_step",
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
    assert_digest_of(reply["summary"], json.loads((out / "result.json").read_text()))
    assert "GFN2-xTB [1] treats 3 atoms" in reply["summary"]["methods"]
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
    assert reply["verdict"].startswith("The run failed: ") and "recover" not in reply["verdict"]
    assert reply["next_step"].startswith("check charge and multiplicity")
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


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def test_the_list_of_tools_stays_short(serve):
    """Codex drops every description from an input schema of more than 4,000 bytes."""
    tools = serve().request("tools/list")["result"]["tools"]
    assert sum(size(tool["description"]) + size(tool["inputSchema"]) for tool in tools) <= 60_000
    assert max(size(tool["inputSchema"]) for tool in tools) <= 4000
    assert size(tools) < 100_000


def test_each_parameter_has_words_of_its_own_and_each_choice_is_an_enum(serve):
    server = serve()
    for tool in server.request("tools/list")["result"]["tools"]:
        texts = [p.get("description") for p in tool["inputSchema"]["properties"].values()]
        texts = [text for text in texts if text]
        assert len(set(texts)) == len(texts), tool["name"]
        for phrase in ("command line", "As --", "One of", "saddle"):
            assert phrase not in json.dumps(tool), tool["name"]
        if tool["name"] == "optimize_geometry":
            offered = tool["inputSchema"]["properties"]
    for name in ("thresh", "backend", "opt_mode", "coord_type", "link_atom_method"):
        refused = server.call("optimize_geometry", input_pdb="x", **{name: "none of them"})
        assert refused["hint"] == "choose one of: " + " ".join(offered[name]["enum"])
    assert len(server.greeting["result"]["instructions"]) < 2048  # Claude Code cuts them there


def reply_to(impostor, summary, *lines, tool=SP, code=0):
    """The reply of a run that writes this summary, and these lines to stderr."""
    Path("given.json").write_text(json.dumps(summary | {"run_id": "ID"}))
    Path("given.err").write_text("".join(f"{line}\n" for line in lines))
    script = f"""to=${{MLMM_SUMMARY_FILE}}; [ -d "$4" ] && to="$4/summary.json"
        sed "s/\\"ID\\"/\\"$MLMM_RUN_ID\\"/" given.json > "$to"; [ -d "$4" ] && {TWIN}
        echo progress; cat given.err >&2; exit {code}"""
    more = {"output_prefix": "x"} if tool == "prepare_amber_topology" else {}
    return impostor(script).call(tool, input_pdb="x", **more)


def test_a_reply_gives_each_figure_once_and_to_the_precision_of_its_unit(impostor):
    level = {"energies_kcal": [0, 12.905353187, -1], "barrier_kcal": 12.905353187}
    summary = {
        "status": "success",
        "verdict": "Verified.",
        "post_segments": [{"mlip": level, "mep_barrier_kcal": 12.49324}],
        "energy_diagrams": [level],
        "segments": [{"barrier_kcal": 12.49324, "angstrom": {"TS": 1.93449}}],
        "energy_terms": {"real_mm": -65.00573332660355},
        "max_force": 0.00022421063481559362,
        "frequencies_cm": [-479.7504],
        "rate_constant_per_s": 2.71828e-21,
        "methods": "As follows.",
        "warnings": ["scan: a doubt"],
    }
    reply = reply_to(impostor, summary, "Warning: a doubt", "something else")
    assert reply["verdict"] == "Verified. Read the warning in summary.warnings."
    figures = re.findall(r"[:,[](-?\d+\.\d+)", json.dumps(reply, separators=(",", ":")))
    assert figures == ["12.91", "12.49", "1.934", "-65.00573333", "0.000224", "-479.8", "2.72"]
    assert reply["summary"]["rate_constant_per_s"] == 2.72e-21
    assert (reply["stdout_tail"], reply["stderr_tail"]) == ("...", "something else")
    assert reply["summary"]["left_out"] == f"energy_diagrams: see {reply['out_dir']}/summary.json"


def test_a_long_summary_keeps_its_methods_and_the_head_of_a_ranking(impostor):
    ranking = [{"name": "ARG", "number": i, "text": "x" * 100} for i in range(300)]
    summary = {"status": "success", "methods": "m" * 2500, "residues": ranking}
    reply = reply_to(impostor, summary | {"references": ["r" * 900], "page": "p" * 100})
    assert size(reply) <= 9500 and reply["summary"]["methods"] == summary["methods"]
    assert reply["summary"]["residues"][:-1] == ranking[:40]
    variants = [{"name": f"R{i}A", "conformers": ranking[:5]} for i in range(20)]
    reply = reply_to(impostor, {"status": "success", "variants": variants})
    assert reply["summary"]["variants"] == [{"name": variant["name"]} for variant in variants]


@pytest.mark.parametrize(
    ("hint", "next_step"),
    [
        ("give -q, or --no-embedcharge", "give charge, or embedcharge=false"),
        ("try --deterministic", "try --deterministic (flags go into extra_args)"),
        (
            "run `mlmm droplet -i a-q.pdb --parm -m.top -c X`, then -i that",
            "run `make_droplet input_pdb a-q.pdb parm7 -m.top center X`, then input_pdb that",
        ),
        ("give -2, not --what, to `mlmm other`", "give -2, not --what, to `mlmm other`"),
    ],
)
def test_the_next_step_names_parameters_and_tools(impostor, hint, next_step):
    reply = reply_to(impostor, {"status": "stalled"}, f"Incomplete; recover: {hint}", code=4)
    assert (reply["hint"], reply["next_step"]) == (hint, next_step)
    assert reply["verdict"] == "The result is not to be relied on: its status is stalled."


def test_the_verdict_and_the_next_step_agree_with_the_summary(impostor):
    unconverged = reply_to(impostor, {"status": "completed", "n_unconverged": 1}, code=4)
    assert (
        "did not converge" in unconverged["verdict"] and "completed" not in unconverged["verdict"]
    )
    assert "bond changed" in reply_to(impostor, {"status": "reacted"}, code=4)["verdict"]


def test_the_advice_names_only_what_there_is(serve):
    tools = serve().request("tools/list")["result"]["tools"]
    known = {name for tool in tools for name in [tool["name"], *tool["inputSchema"]["properties"]]}
    source = re.sub(r'"\s+"', "", (PROJECT / "src/server/runs/advice.c").read_text())
    texts = " ".join(text for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', source) if " " in text)
    named = set(re.findall(r"(?<![.\w])[a-z]+_[a-z_\d]+\b(?![./]\w)", texts))
    assert len(named) > 20 and named - known == {"stdout_tail", "stderr_tail", "bond_changes"}


def test_a_topologys_reply_leads_with_the_states_to_be_chosen(impostor):
    states = [
        {"residue": "GLH A:56", "reason": "pKa", "near_site": True},
        {"residue": "ASH A:9", "reason": "pKa", "near_site": False},
        {"residue": "CYM A:46", "reason": "metal", "near_site": True},
        {"residue": "HID A:57", "reason": "triad", "near_site": False},
    ]
    summary = {"status": "ok", "protonation": states}
    reply = reply_to(impostor, summary, tool="prepare_amber_topology")
    assert reply["verdict"].endswith(": GLH A:56, HID A:57.") and "states" in reply["next_step"]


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
