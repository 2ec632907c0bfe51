"""Options, configuration, summaries and define-layer."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import (
    PROJECT,
    atom_lines,
    b_factors,
    mlmm,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
)


def shown(*words, env=None):
    lines = mlmm("opt", "--dry-run", "--show-config", *words, env=env).stdout.splitlines()
    return dict(line.strip().split(": ", 1) for line in lines if line.startswith("  "))


def test_spellings(water):
    settings = shown(
        f"--INPUT={water}",
        "-q",
        "-2",
        "-oplace",
        "--dump",
        "YES",
        "--no-Microiter",
        "--zero-based",
        "--thresh",
        "BAKER",
        "--cmap=off",
    )
    wanted = {
        "--charge": "-2",
        "--out-dir": '"place"',
        "--dump": "true",
        "--microiter": "false",
        "--one-based": "false",
        "--thresh": '"baker"',
        "--cmap": "false",
    }
    assert wanted.items() <= settings.items()
    assert os.listdir() == ["water.xyz"]


def test_defaults_then_environment_then_yaml_then_flags(water):
    Path("c.yaml").write_bytes(
        b"\xef\xbb\xbfCalc:\r\n  Model_Charge: 2\r\n  backend: gfn2\r\n"
        b"opt: {thresh: baker, max_cycles: 7}\r\nirc: {root: 1}\r\n"
    )
    env = {"MLMM_BACKEND": "gfn1"}
    assert shown("-i", water, "-q", 0, env=env)["--backend"] == '"gfn1"'
    settings = shown("-i", water, "--config", "c.yaml", "--max-cycles", 9, env=env)
    assert [settings[k] for k in ("--charge", "--backend", "--thresh", "--max-cycles")] == [
        "2",
        '"gfn2"',
        '"baker"',
        "9",
    ]


def test_retort_warns_of_a_key_that_only_another_command_reads(water):
    write_lines("c.yaml", ["calc: {hess_cutoff: 3}", "freq: {max_write: 1}"])
    words = ["-i", water, "-q", 0, "--config", "c.yaml", "--workers", 2, "-s", "[(1,2,1)]"]
    first, second = summary_of("scan", *words)["warnings"]
    assert "calc.hess_cutoff has no effect on scan" in first and "--workers" in second


@pytest.mark.parametrize(
    ("command", "theirs", "ours"),
    [
        ("sp", "--parm7 --hessian-cutoff --uma-workers", "--parm --hess-cutoff --workers"),
        ("opt", "--distance-restraint --restraint-k", "--dist-freeze --bias-k"),
        ("scan2d", "--restraint-k", "--bias-k"),
        ("path-opt", "--dmf-tol", "--thresh-dmf"),
        ("dft", "--scf-tol --scf-max-cycles", "--conv-tol --max-cycle"),
        ("dft", "--dft-grid-level --dft-engine", "--grid-level --engine"),
        ("all", "--parm7 --scan-restraint-k --dmf-tol", "--parm --scan-bias-k --thresh-dmf"),
        ("all", "--scf-tol --scf-max-cycles", "--dft-conv-tol --dft-max-cycle"),
        ("all", "--func-basis --auto-mm-ff-set", "--dft-func-basis --ff-set"),
        ("define-layer", "--movable-cutoff", "--radius-freeze"),
        ("oniom-export", "--parm7", "--parm"),
        ("fix-altloc", "--output", "--out"),
        ("add-elem-info", "--output", "--out"),
        ("trj2fig", "--output", "--out"),
    ],
)
def test_mlmm_toolkits_spellings_name_the_same_options(command, theirs, ours):
    text = mlmm(command, "--help-advanced").stdout
    for second, first in zip(theirs.split(), ours.split(), strict=True):
        assert f" {first}, {second} " in text
        assert "no such option" not in refusal(command, second, code=2)


def test_no_option_has_a_third_spelling():
    commands = re.findall(r"^### mlmm (.*)", (PROJECT / "docs/reference.md").read_text(), re.M)
    texts = [mlmm(command, "--help-advanced").stdout for command in commands]
    assert len(texts) > 20 and not re.search(r"^  .*(--[\w-]+, ){2}--", "".join(texts), re.M)


@pytest.mark.parametrize(
    "words",
    [
        "freq --hess-device cpu",
        "path-opt --dmf-backend cpu",
        "sp --workers-per-node 1",
        "sp --print-every 1",
        "sp --no-convert-files",
        "scan --hess-cutoff 3",
        "all --hess-cutoff 3",
        "dft -b uma",
        "dft --workers 2",
        "bond-summary --device cpu",
        "define-layer --radius-partial-hessian 3",
    ],
)
def test_a_flag_that_would_have_no_effect_does_not_exist(words):
    command, flag, *rest = words.split()
    assert f"no such option: '{flag}'" in refusal(command, flag, *rest, code=2)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("calc: [", "line 2"),
        ("- 1", "mapping"),
        ("calc: 3", "calc"),
        ("calc:\n  model_charge: 1,5", "calc.model_charge"),
        ("calc:\n  model_charge: 1\n  model_charge: 2", "line 3"),
        ("calc: {charge: 0}", "c.yaml: no such key: calc.charge"),
        ("calc: {xtb_cmd: }", "calc.xtb_cmd"),
        ("irc: {max_cylces: 5}", "one of: max_cycles"),
        ("mlmm: {model_charge: 0}", "no such section: mlmm"),
        ("slurm: {cpus: 2}", "no such section: slurm"),
        ("a: &a [*a]", "levels"),
        ("opt: {thresh: [gau]}", "opt.thresh"),
        ("calc: {backend: pm6}", "pm6"),
    ],
)
def test_bad_yaml(water, text, named):
    assert named in refusal("opt", "-i", water, "--config", write_lines("c.yaml", [text]), code=2)


@pytest.mark.parametrize(
    "words",
    [
        "--bogus",
        "stray",
        "-m",
        "-m 0",
        "-m 1.5",
        "--bias-k nan",
        "--thresh tight",
        "--opt-mode heavy",
        "-b xtb",
        "--no-dump=1",
        "-I x",
        "--freeze-atoms 4",
        "--freeze-atoms 2-1",
        "--freeze-atoms 1-3",
        "--model-indices 1",
        "--mm-only",
        "--backend-model uma-s-1p2",
        "--embedcharge",
        "--flatten --dist-freeze (1,2)",
        "--calc-factory make",
        "--mm-backend openmm",
        "--precision fp32",
        "--flatten --hess-cutoff 3 --active-dof-mode all",
        "--dist-freeze (1,1)",
        "--dist-freeze [(1,2",
        "--dist-freeze [(1,9,1.0)]",
        "--dist-freeze [(1,2,-1)]",
        "--dist-freeze [(1,2,1,2)]",
    ],
)
def test_usage_errors_and_refusals(water, words):
    assert refusal("opt", "-i", water, "-q", 0, *words.split(), code=2)
    assert not Path("result_opt/final_geometry.xyz").exists()


def test_help_and_version():
    assert "define-layer" in mlmm("--help").stdout and "0.1" in mlmm("--version").stdout
    assert "--thresh" in mlmm("opt", "-h").stdout and "--mm-only" not in mlmm("opt", "-h").stdout
    assert "--mm-only" in mlmm("opt", "--help-advanced").stdout
    assert "--input is required" in refusal("sp", code=2)
    assert "no subcommand 'bogus'" in refusal("bogus", code=2)


def test_summaries(water):
    assert mlmm("sp", "-i", water, "-q", 0, "-v", 0).stdout == ""
    assert sorted(os.listdir("result_sp")) == ["checkpoint", "forces.npy"]
    shutil.rmtree("result_sp")
    mlmm("sp", "-i", "absent.pdb", "-q", 0, code=1, env={"MLMM_RUN_ID": "abc"})
    failure = json.loads(Path("result_sp/result.json").read_text())
    assert (failure["status"], failure["error_label"], failure["run_id"]) == ("error", "sp", "abc")
    assert (
        failure["error_class_chain"][0] == failure["error_type"] == "FileNotFoundError"
        and "absent.pdb" in failure["error"]
    )
    mlmm("sp", "-i", water, "-q", 0)
    assert not Path("result_sp/summary.json").exists()  # the old failure must not stay
    mlmm("sp", "-i", water, "-q", 0, "--out-json")
    text = Path("result_sp/summary.json").read_text()
    summary = json.loads(text)
    assert text == Path("result_sp/result.json").read_text()
    wanted = {
        "schema_version": "3.0",
        "command": "sp",
        "status": "ok",
        "level": "GFN2-xTB",
        "backend": "gfn2",
        "charge": 0,
        "spin": 1,
        "n_gradient_calls": 1,
        "hessian_path": None,
        "warnings": [],
    }
    assert summary["model_hash"] and summary["input_file"] and summary["elapsed_seconds"] >= 0
    assert summary.keys().isdisjoint({"input", "stage", "elapsed", "mlip_backend"})
    assert wanted.items() <= summary.items() and set(summary["environment"]) == {
        "device",
        "cpu",
        "n_cpus",
        "ram_gb",
    }


def test_an_output_directory_that_cannot_be_made(water):
    assert "water.xyz/x" in refusal("sp", "-i", water, "-q", 0, "-o", "water.xyz/x")


def test_define_layer_follows_its_rule_and_changes_nothing_else(peptide):
    lines, x = atom_lines(peptide.plain), pdb_positions(peptide.plain)
    near = np.linalg.norm(x[:, None] - x[peptide.model], axis=2).min(axis=1) <= 4
    residues = np.array([line[22:26] for line in lines])
    whole = np.isin(residues, residues[near])
    expected = np.where(np.where(residues == residues[peptide.model[0]], near, whole), 10, 20)
    expected[peptide.model] = 0
    assert list(b_factors(peptide.pdb)) == list(expected)
    before, after = (
        [s[:60] + s[66:] for s in p.read_text().splitlines()] for p in (peptide.plain, peptide.pdb)
    )
    assert before == after


def test_define_layer_ways_to_name_the_model(peptide):
    lines = atom_lines(peptide.plain)
    write_lines("in.pdb", lines)
    write_lines("model.pdb", [lines[i].lower() for i in peptide.model])
    for words in (
        ["--model-pdb", "model.pdb"],
        ["--zero-based", "--model-indices", ",".join(map(str, peptide.model))],
        ["--model-pdb", "in.pdb", "--model-indices", peptide.indices],
    ):
        mlmm("define-layer", "-i", "in.pdb", "--radius-freeze", 4, *words)
        assert list(b_factors("in_layered.pdb")) == list(b_factors(peptide.pdb))
    write_lines("model.pdb", [lines[0][:21] + "Z" + lines[0][22:]])
    assert "matches 0 atoms" in refusal("define-layer", "-i", "in.pdb", "--model-pdb", "model.pdb")
    assert "empty" in refusal("define-layer", "-i", "in.pdb", code=2)
