"""The manual. Its examples are taken out of the pages, so a page that changes is tested anew.

Every `mlmm` line is parsed against the option tables, every `make` line is planned by `make -n`,
and every block is read as its language. These are also run:

- here: the client entries, the `retort` blocks, the server's YAML, the ROOT tools' arguments, the
  ROOT tutorial, the ASE calculator, the job array (on a peptide) and the DFT line (on water);
- here, with ../shared/data: the example of enzyme.md, up to `all --dry-run` (test_pipeline.py runs
  that calculation), and the enzyme tutorial up to its topology, with a dry run of its first `all`;
- in test_mm_parm.py, with ../shared/data: the commands of preparation.md.

Never run, for want of a network, a cluster, a GPU or minutes: rattler-build, micromamba, pip, ssh
itself, bwrap itself, a named ML model and the Dask examples.
"""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, DATA, PROJECT, eventually, mlmm, needs_shared, summary_of

PAGES = {path.name: path for path in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
OTHER_PROGRAMS_FLAGS = {"--clusters", "--cpus-per-task", "--mem", "--gpus-per-node", "--user"}

pytestmark = pytest.mark.once


def blocks(language, page=None):
    paths = [PAGES[page]] if page else PAGES.values()
    found = [match for path in paths for match in FENCE.findall(path.read_text())]
    return [text for kind, text in found if kind == language]


def block(language, page, word):
    (found,) = [text for text in blocks(language, page) if word in text]
    return found


def prose(path):
    return FENCE.sub("", path.read_text())


def spans():
    pages = [path for name, path in PAGES.items() if name != "reference.md"]
    return [span for path in pages for span in re.findall(r"`([^`]+)`", prose(path))]


def commands(program, texts=None):
    """The words that follow the program's name, wherever a shell block or a span starts it."""
    pattern = rf"(?:^|do |nohup |/){program} ([^&#;\n]*)"
    texts = [text.replace("\\\n", " ") for text in texts or blocks("sh") + spans()]
    lines = {line for text in texts for line in re.findall(pattern, text, re.M)}
    return sorted(shlex.split(line) for line in lines)


def shell(script):
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    return subprocess.check_output(["bash", "-e", "-c", script], env=env, text=True)


def anchors(path):
    titles = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_readme_lists_every_page_and_the_source_names_none_that_is_missing():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES["README.md"].read_text(), re.M)
    assert {"README.md", *listed} == PAGES.keys()
    for path in [PROJECT / "Makefile", *PROJECT.glob("src/**/*.[ch]"), *PROJECT.glob("recipe/*")]:
        assert set(re.findall(r"docs/([\w-]+\.md)", path.read_text())) <= PAGES.keys(), path


def test_every_flag_that_is_named_exists():
    known = set(re.findall(r"--[\w-]+", PAGES["reference.md"].read_text())) | {"--help"}
    table = re.search(r"^\| Refused .*?\n\n", prose(PAGES["migrating.md"]), re.M | re.S)[0]
    refused = set(re.findall(r"--[\w-]+", " ".join(re.findall(r"^\|[^|]*", table, re.M))))
    own = [span for span in spans() if span.startswith(("-", "mlmm ", "retort "))]
    assert set(re.findall(r"--[\w-]+", " ".join(own))) - OTHER_PROGRAMS_FLAGS - refused <= known


def balanced(equation):
    assert equation.count("{") == equation.count("}"), equation
    assert equation.count("(") == equation.count(")"), equation


def test_every_block_is_read_as_its_language():
    readers = {"json": json.loads, "python": ast.parse, "math": balanced}
    readers |= dict.fromkeys(["yaml", "text", "cpp", "c"], str)
    readers["sh"] = lambda text: subprocess.run(["bash", "-n", "-c", text], check=True)
    for path in PAGES.values():
        for language, text in FENCE.findall(path.read_text()):
            readers[language](text)


@pytest.mark.parametrize("words", commands("mlmm", blocks("sh")), ids=" ".join)
def test_an_mlmm_line_is_parsed_and_then_misses_only_its_input(words):
    reaction = re.search('^reaction="(.*)"', PAGES["tutorial.md"].read_text(), re.M)[1]
    words = [word.replace("$k", "1").replace("$reaction", reaction) for word in words]
    source = words[words.index("-i" if "-i" in words else "--from") + 1]
    assert source in mlmm(*words, code=1).stderr


@pytest.mark.parametrize("words", commands("make"), ids=" ".join)
def test_a_make_line_is_planned(words):
    for name in ("Makefile", "environment.yml", "tests/clients/package.json"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, name)
    words = [word.replace("NAME", "mace") for word in words]
    plan = subprocess.check_output(["make", "-n", *words], text=True)
    for benchmark in re.findall(r"bench/run.py (\w+)", plan):
        assert (PROJECT / f"bench/{benchmark}.py").exists()


def test_the_readmes_entry_is_run(serve):
    entry = json.loads(block("json", "README.md", "mcpServers"))["mcpServers"]["retort"]
    program = entry["command"].replace("/path/to/retort/build/bin", str(BIN))
    assert serve(command=[program, *entry["args"]]).call("list_runs")["runs"] == []


def test_the_config_line_is_run():
    assert "retort" in json.loads(shell(block("sh", "install.md", "retort config")))["mcpServers"]


def test_the_servers_yaml_is_run(serve):
    Path("c.yaml").write_text(block("yaml", "long-runs.md", "slurm:"))
    server = serve(
        command=[BIN / "retort", "serve", "--config", "c.yaml"], env={"PATH": "/nowhere"}
    )
    assert server.call("list_runs")["runs"] == []


def test_the_far_side_of_ssh_is_run(serve, tmp_path):
    (words,) = commands("retort", [block("sh", "security.md", "--workdir")])
    words = [word.replace("/scratch/me", str(tmp_path)) for word in words]
    assert serve(command=[BIN / "retort", *words]).call("list_runs")["runs"] == []
    tunnel = block("sh", "security.md", "--http")
    (words,) = commands("retort", [tunnel])
    command = [BIN / "retort", *words, "--port", "0"]
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}, stderr=subprocess.PIPE) as server:
        try:
            assert eventually(Path(re.search(r" cat (\S+)", tunnel)[1]).exists)
        finally:
            server.terminate()


@pytest.mark.usefixtures("with_root")
def test_the_root_tools_arguments_are_run(serve, tmp_path):
    server = serve()
    made = server.python("""
import numpy as np
for name, columns in {
    "nano": {"nJet": np.arange(3), "Jet_pt": np.ones(3), "other": np.ones(3)},
    "data1": {"MET_pt": np.arange(3)},
    "ttbar1": {"MET_pt": np.arange(3), "genWeight": np.full(3, 2)},
    "Zmumu": {"M": 91 + 2 * np.tan(np.linspace(-1.5, 1.5, 2000)),
              "Q1": np.ones(2000), "Q2": -np.ones(2000)},
}.items():
    with ROOT.TFile(name + ".root", "RECREATE"):
        table = ROOT.TNtuple("Events", "", ":".join(columns))
        for row in zip(*columns.values()):
            table.Fill(*row)
        table.Write()
""")
    assert made["ok"], made

    def call(tool, word):
        text = block("json", "root-tools.md", word).replace('"/data/', f'"{tmp_path}/')
        return server.call(tool, **json.loads(text))

    assert [c["name"] for c in call("root_inspect", "filter")["columns"]] == ["nJet", "Jet_pt"]
    mass, width = call("root_histogram", "fit_start")["fit"]["parameters"][1:]
    assert (mass["value"], width["value"]) == pytest.approx((91, 4), abs=0.15)
    assert call("root_histogram", "overlay")["overlays"][0]["scaled_by"] == 0.5
    assert server.python(block("python", "root.md", "double cut"))["ok"]


@pytest.mark.usefixtures("with_root")
def test_the_root_tutorial_is_run(serve):
    server, page = serve(), PAGES["root-tutorial.md"].read_text()
    replies = []
    for language, text in FENCE.findall(page):
        if language == "text":
            assert replies[-1]["stdout"].endswith(text)
        elif language == "json":
            call = json.loads(text)
            replies.append(server.call(call["name"], **call["arguments"]))
        else:
            replies.append(server.call(f"root_{language}", code=text))
    failed = [(reply["error_type"], reply["state"]) for reply in replies if not reply["ok"]]
    assert failed == [("Crash", "rolled_back")], replies
    mass, resolution = map(float, re.findall(r"= (\S+) \+-", replies[3]["stdout"]))
    assert (mass, resolution) == pytest.approx((91.19, 1.5), abs=0.08)
    counts = [step["entries"] for step in replies[2]["cut_flow"]]
    counts += [int(replies[i]["value"]) for i in (6, 8)]
    assert all(f" {count:,}" in page.replace("\n", " ") for count in counts), counts
    assert Path("z_peak.pdf").exists() and "Voigtian" in Path("z_analysis.py").read_text()


def test_the_ase_calculator_is_run(water):
    Path("c.py").write_text(block("python", "backends.md", "get_calculator"))
    theirs, ours = (
        summary_of("sp", "-i", water, "-q", 0, *level)["energy_au"]
        for level in (["--calc-file", "c.py"], ["-b", "gfn1"])
    )
    assert theirs == pytest.approx(ours, abs=1e-6)


@pytest.mark.filterwarnings("ignore::retort.RetortWarning")
@pytest.mark.parametrize(("word", "said"), [("LBFGS", "ONIOM-EE"), ("retort.opt", "Not converged")])
def test_the_python_examples_are_run(peptide, capsys, word, said):
    """For two steps."""
    shutil.copy(peptide.pdb, "layered.pdb")
    shutil.copy(peptide.parm, "system.parm7")
    exec(re.sub(r"=[25]00", "=2", block("python", "python.md", word)).replace("-2", "0"))
    assert said in capsys.readouterr().out


def test_the_c_example_is_run(water):
    Path("energy.c").write_text(block("c", "python.md", "main"))
    Path("include").symlink_to(PROJECT / "include")
    Path("lib").symlink_to(BIN.parent / "lib")
    said = shell(f'PREFIX="$PWD"\n{block("sh", "python.md", "-lretort")}./energy')
    assert float(said.split()[0]) == pytest.approx(
        summary_of("sp", "-i", water, "-q", 0)["energy_au"]
    )


def test_the_job_array_is_run(peptide):
    shutil.copy(peptide.pdb, "ts.pdb")
    shutil.copy(peptide.parm, "top.parm7")
    said = shell(block("sh", "long-runs.md", "--merge").replace("-q -2", "-q 0 --max-write 0"))
    assert len(list(Path("freq/parts").iterdir())) == 4 and "Zero-point energy" in said


def test_the_dft_line_is_run(water):
    """In a small basis, and with no environment to embed in."""
    shutil.copy(water, "final_geometry.xyz")
    line = block("sh", "backends.md", "mlmm dft").replace("def2-svp", "sto-3g")
    shell(re.sub(r"--ref-pdb \S+|--parm \S+|--embedcharge", "", line).replace("-q -2", "-q 0"))
    assert json.loads(Path("result_dft/summary.json").read_text())["status"] == "converged"


@needs_shared
def test_the_example_is_run_up_to_its_calculation():
    for name in ("cm_md.pdb", "wt.sp20.top"):
        shutil.copy(DATA / "chorismate_mutase" / name, name)
    said = shell(block("sh", "enzyme.md", "mlmm all").rstrip() + " --dry-run")
    assert "QM (B = 0): 24 atoms" in said and "the inputs are sound" in said


@needs_shared
def test_the_tutorial_is_run_up_to_its_calculation():
    """Without the droplet, which takes half a minute."""
    shutil.copy(DATA / "pdb/2CHT.pdb", ".")
    steps = [block("sh", "tutorial.md", word) for word in ("mlmm inspect", "sed -e", "mm-parm")]
    said = shell("".join(steps[:2]) + steps[2].splitlines()[0])
    for word in ("A:ARG,90,NH1", "Ligand ISJ"):
        assert set(block("text", "tutorial.md", word).splitlines()) <= set(said.splitlines())
    search = block("sh", "tutorial.md", "--tsopt").replace("enzyme.", "cm.").rstrip()
    said = shell(search + " --dry-run")
    assert "charge -2" in said and "the inputs are sound" in said
