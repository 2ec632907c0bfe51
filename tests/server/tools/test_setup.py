"""Installing, and `retort doctor`, `config` and `completion`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib
from support import BIN, BUILD, PROJECT, need


def retort(*words, code=0, env=None, program=BIN / "retort"):
    """With no PATH of the machine's, so that no real cluster is found."""
    bare = {"PATH": "/nowhere", "RETORT_STATE_DIR": os.environ["RETORT_STATE_DIR"]}
    done = subprocess.run(
        [program, *words], env=bare | (env or {}), capture_output=True, text=True, check=False
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def verdicts(text):
    return {line[9:22].strip(): line.split()[0] for line in text.splitlines() if line[0] != " "}


@pytest.mark.parametrize(
    ("client", "key"),
    [
        *[(name, "mcpServers") for name in ("claude-desktop", "claude-code", "cursor", "windsurf")],
        ("gemini", "mcpServers"),
        ("vscode", "servers"),
        ("codex", "mcp_servers"),
    ],
)
def test_a_printed_entry_starts_the_server(serve, water, tmp_path, client, key):
    amber = '/opt/"amber" \\ é'
    Path("c.yaml").write_text("runs: {cores: 1}")
    env = {"AMBERHOME": amber, "RETORT_TOKEN": "secret", "UNRELATED": "1"}
    text = retort("config", client, "--config", "c.yaml", "--no-rollback", env=env).stdout
    entry = (tomllib if client == "codex" else json).loads(text)[key]["retort"]
    assert set(entry["env"]) == {"PATH", "AMBERHOME", "RETORT_STATE_DIR"}
    assert entry["env"]["AMBERHOME"] == amber
    assert float(entry["args"][entry["args"].index("--wait") + 1]) < 60
    command = ["/usr/bin/env", "-C", "/", entry["command"], *entry["args"]]
    server = serve(command=command, env=entry["env"])
    reply = server.call("run_single_point_oniom", input_pdb=water.name, charge=0, out_dir="out")
    assert (reply["status"], reply["out_dir"]) == ("ok", str(tmp_path / "out"))


def test_an_entry_has_the_paths_of_credentials_but_no_secret():
    paths = ["CONDA_BUILD_SYSROOT", "KRB5CCNAME", "X509_USER_PROXY", "BEARER_TOKEN_FILE"]
    env = dict.fromkeys(paths, "/a") | {"BEARER_TOKEN": "secret", "HF_TOKEN": "secret"}
    text = retort("config", "cursor", env=env).stdout
    assert json.loads(text)["mcpServers"]["retort"]["env"].keys() >= set(paths)
    assert "secret" not in text


def test_under_wsl_a_desktop_client_starts_the_server_through_wsl_exe(serve, tmp_path):
    def entry(*words):
        env = {"WSL_DISTRO_NAME": "Ubuntu-24.04", "RETORT_STATE_DIR": str(tmp_path / "a b")}
        return json.loads(retort("config", *words, env=env).stdout)["mcpServers"]["retort"]

    windows = entry("claude-desktop")
    assert windows["command"] == "wsl.exe" == entry("gemini", "--wsl")["command"]
    assert windows["args"][:2] == ["--distribution", "Ubuntu-24.04"]
    far_side = windows["args"][windows["args"].index("--exec") + 1 :]
    assert serve(command=far_side).call("list_runs")["runs"] == [] and Path("a b/runs").is_dir()
    assert entry("claude-desktop", "--no-wsl") == entry("gemini") != windows


def test_config_refuses_what_makes_no_entry():
    assert "claude-desktop" in retort("config", "emacs", code=2).stderr
    assert "--wiat" in retort("config", "cursor", "--wiat", "1", code=2).stderr
    assert "HTTP" in retort("config", "cursor", "--http", code=2).stderr


@pytest.mark.parametrize(
    "words",
    ["--port 1", "--session-lease 5", "--tools root --cores 1", "--tools mlmm --no-rollback"],
)
def test_an_option_that_would_do_nothing_is_refused(words):
    said = retort("serve", *words.split(), code=2).stderr
    assert said == retort("config", "cursor", *words.split(), code=2).stderr and "; recover" in said


def test_a_variable_for_the_other_bench_does_no_harm(serve):
    text = retort("config", "cursor", "--tools", "mlmm", env={"RETORT_ROLLBACK": "0"}).stdout
    entry = json.loads(text)["mcpServers"]["retort"]
    assert serve(command=[entry["command"], *entry["args"]]).call("list_runs")["runs"] == []


def test_runs_inherit_the_environment_of_the_example(impostor):
    example = json.loads((PROJECT / "examples/mcp_client_config.json").read_text())
    entry = example["mcpServers"]["retort"]
    retort("config", "cursor", *entry["args"][1:])
    server = impostor('echo "$PATH $AMBERHOME $CUDA_VISIBLE_DEVICES"', env=entry["env"])
    reply = server.call("run_single_point_oniom", input_pdb="x")
    assert reply["stdout_tail"] == " ".join(entry["env"].values())


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("retort d", "doctor"),
        ("retort config c", "claude-desktop claude-code cursor codex"),
        ("retort serve --tools m", "mlmm"),
        ("retort runs --st", "--state"),
        ("mlmm scan2", "scan2d"),
        ("mlmm define-layer --radius-f", "--radius-freeze"),
        ("mlmm opt -i a --no-microi", "--no-microiter"),
        ("mlmm opt --thresh gau_t", "gau_tight"),
        ("mlmm opt -i wat", ""),
        ("mlmm nothing --", ""),
    ],
)
def test_completion(line, offers):
    script = retort("completion", "bash").stdout
    attempt = (
        'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); "_retort_program_$1"; echo ${COMPREPLY[*]}'
    )
    output = subprocess.check_output(["bash", "-c", script + attempt, "bash", *line.split()])
    assert output.decode().strip() == offers


@pytest.mark.usefixtures("with_root")
def test_the_doctor_says_how_to_mend_what_fails():
    text = retort("doctor", "--tools", "root", "--root-python", "/bin/false", code=1).stdout
    assert verdicts(text) == {"ROOT": "FAILED", "C++ in cling": "FAILED"} and "to fix it" in text
    assert "--wiat" in retort("doctor", "--wiat", code=1).stdout


@pytest.mark.once
@pytest.mark.usefixtures("with_root")
def test_an_installed_copy_passes_the_doctor(tmp_path):
    need(shutil.which("antechamber"), "AmberTools")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", "a prefix"], check=True)
    links = [path for path in Path("a prefix").rglob("*") if path.is_symlink()]
    outside = [link.resolve() for link in links if not link.resolve().is_relative_to(tmp_path)]
    assert outside == [Path(sys.prefix).resolve()]
    program = tmp_path / "a prefix/bin/retort"
    found = verdicts(retort("doctor", program=program).stdout)
    parts = ["ROOT", "C++ in cling", "GFN2-xTB", "AmberTools", "OpenMM", "Figures", "PySCF"]
    optional = ["AIMNet2", "MACE", "Orb", "UMA", "Slurm"]
    assert found == dict.fromkeys(parts, "ok") | dict.fromkeys(optional, "absent")
    assert json.loads(retort("runs", "--json").stdout)["runs"] == []
    script = "import retort; print(retort.sp('state/doctor/water.xyz', charge=0)['level'])"
    package = {"PYTHONPATH": "a prefix/share/retort/python"}
    assert retort("-c", script, program=sys.executable, env=package).stdout == "GFN2-xTB\n"
    launcher = {"PYTHONPATH": "a prefix/share/retort/workers/launcher"}
    retort("-m", "root_mcp_server.cli", "--help", program=sys.executable, env=launcher)


def packages(text):
    return dict(re.findall(r"^ +- ([a-z][\w-]+) ?[=>]*([\d.]*\d)?", text, re.M))


@pytest.mark.parametrize(
    ("benches", "has", "lacks"),
    [
        ("own-root", "libmicrohttpd", "root_base ambertools openblas numpy uproot hist"),
        ("root", "root_base mplhep hist", "ambertools openblas tblite mcp"),
        ("mlmm", "libmicrohttpd ambertools openblas", "root_base mplhep hist pip xtb"),
    ],
)
def test_one_bench_needs_none_of_the_others_packages(benches, has, lacks):
    for name in ("Makefile", "environment.yml"):
        shutil.copy(PROJECT / name, ".")
    subprocess.run(["make", "build/runtime.yml", f"WITH={benches}"], check=True)
    names = packages(Path("build/runtime.yml").read_text()).keys()
    assert names >= set(has.split()) and names.isdisjoint([*lacks.split(), "pytest"])


def test_the_recipe_agrees_with_the_environment_and_the_version():
    recipe = (PROJECT / "recipe/recipe.yaml").read_text()
    wanted = packages((PROJECT / "environment.yml").read_text().split("# Demo and tests")[0])
    del wanted["conda-forge"], wanted["nodefaults"]
    assert packages(recipe.split("requirements:")[1]).items() >= wanted.items()
    assert f"version: {retort('--version').stdout.split()[1]}\n" in recipe
