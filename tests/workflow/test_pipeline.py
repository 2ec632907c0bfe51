"""mlmm all, its report, and resuming."""

import importlib.util
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from amber import hetero
from molecules import HCN_SADDLE, distance, frames_of, molecule, read_json
from support import (
    BIN,
    DATA,
    KCAL,
    atom_lines,
    eventually,
    mlmm,
    need,
    needs_shared,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
)


def pipeline(*words, out="out"):
    """Only a success exits with 0, and anything else says what to do."""
    done = mlmm("all", "-o", out, *words, code=(0, 4))
    summary = read_json(out, "summary.json")
    assert (done.returncode == 0) == (summary["status"] == "success") == ("hint" not in summary)
    assert done.returncode == 0 or done.stderr.endswith(f"; recover: {summary['hint']}\n")
    return summary


def isomers():
    return ["-i", molecule("hcn"), molecule("hnc"), "-q", 0, "--max-nodes", 8]


def failed(summary):
    return [check["name"] for check in summary["checks"] if not check["passed"]]


def test_from_two_structures_to_free_energies():
    summary = pipeline(*isomers(), "--tsopt", "--thermo", "--freq-temperature", 500)
    step = summary["post_segments"][0]
    assert summary["status"] == "success" and not failed(summary)
    assert summary["pipeline_mode"] == "path-opt" and step["ts_imag"]["n_imag"] == 1
    assert step["mlip"]["energies_au"][1] == pytest.approx(HCN_SADDLE, abs=2e-7)
    free = [
        summary_of(
            "freq", "-i", f"out/segments/seg_01/{name}.xyz", "-q", 0, "--temperature", 500, out="f"
        )["thermochemistry"]["sum_EE_and_thermal_free_energy_ha"]
        for name in ("reactant", "ts", "product")
    ]
    assert step["gibbs_mlip"]["energies_au"] == pytest.approx(free, abs=1e-6)
    assert summary["rate_limiting_step"] == {
        "segment": 1,
        "barrier_kcal": pytest.approx((free[1] - free[0]) * KCAL, abs=1e-3),
        "method": "G_MLIP",
        "level": "GFN2-xTB",
    }
    assert summary["overall_reaction_energy_kcal"] > 15  # HCN is the reactant, though it is lower
    assert summary["n_hessian_gradient_calls"] == 3  # one Hessian for each state
    assert sum(t["gradients"] for t in summary["timings"]) == summary["n_gradient_calls"]
    names = "mep_trj.xyz mep_plot.png irc_plot_all.png energy_diagram_G_MLIP_all.png report.html"
    assert (
        all(Path("out", name).exists() for name in names.split())
        and not Path("out/result.json").exists()
    )


@pytest.mark.parametrize("threads", ["2", "5"])
def test_more_threads_give_the_same_answer(monkeypatch, threads):
    alone = pipeline(*isomers(), "--tsopt", "--thermo")
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    together = pipeline(*isomers(), "--tsopt", "--thermo")
    for one, two in zip(alone["energy_diagrams"], together["energy_diagrams"], strict=True):
        assert one["energies_kcal"] == pytest.approx(two["energies_kcal"], abs=0.01)


def test_from_a_scan_and_from_a_guess():
    scanned = pipeline(
        "-i", molecule("formaldehyde"), "-q", 0, "-s", "[(2,3,0.98)]", "--tsopt", "--max-nodes", 8
    )
    assert scanned["status"] == "success" and scanned["warnings"] == [
        "the bond C1\N{EN DASH}H3 breaks, which the scan did not ask for"
    ]
    guessed = pipeline("-i", "out/hei_seg_01.xyz", "-q", 0, "--tsopt", out="guess")
    levels = [s["post_segments"][0]["mlip"]["energies_au"] for s in (scanned, guessed)]
    assert (guessed["status"], guessed["pipeline_mode"]) == ("success", "tsopt-only")
    assert levels[1] == pytest.approx(levels[0][::-1], abs=1e-6)  # the higher end is the reactant


def test_it_is_the_default_subcommand_and_says_what_was_not_verified():
    mlmm(*isomers(), "--freq-temperature", 400)
    summary = read_json("result_all/summary.json")
    assert summary["status"] == "success" and summary["rate_limiting_step"]["method"] == "MEP"
    assert "--tsopt would verify" in summary["verdict"]
    assert summary["warnings"] == ["--freq-temperature has no effect without --thermo"]
    assert "which reaction" in refusal("-i", "hcn.xyz", "-q", 0, code=2)
    assert "several structures" in refusal(*isomers(), "-s", "[(1,3,2)]", code=2)


def test_no_irc_follows_a_saddle_that_is_not_verified():
    for words, tried_again in (["--skip-final-freq"], False), (["--tsopt-max-cycles", 1], True):
        shutil.rmtree("out", ignore_errors=True)
        summary = pipeline(*isomers(), "--tsopt", "--thermo", "--no-climb", *words)
        assert summary["status"] == "partial" and failed(summary) == ["seg_01 saddle"]
        assert (
            summary["verdict"].startswith("Not verified")
            and "gibbs_mlip" not in summary["post_segments"][0]
        )
        assert (
            not list(Path("out").rglob("irc"))
            and Path("out/segments/seg_01/retry/ts").exists() == tried_again
        )
        assert summary["rate_limiting_step"]["method"] == "MEP" and Path("out/report.html").exists()


def test_a_second_way_rescues_a_failed_search():
    config = write_lines("c.yaml", ["rsirfo: {trust_max: 1e-4}"])
    words = [*isomers(), "--tsopt", "--no-climb", "--opt-mode-post", "grad", "--thresh-post", "gau"]
    assert pipeline(*words)["post_segments"][0]["optimizer"] == "Dimer"
    summary = pipeline(*words, "--tsopt-max-cycles", 3, "--config", config, out="slow")
    assert "second way" in " ".join(summary["warnings"])
    assert read_json("slow/segments/seg_01/retry/ts/result.json")["optimizer"] == "RS-P-RFO"


@pytest.mark.once
def test_a_saddle_of_one_step_does_not_verify_two():
    words = [
        "-i",
        molecule("cyanamide"),
        molecule("turned_cyanamide"),
        "-q",
        0,
        "--max-nodes",
        12,
        "--tsopt",
    ]
    whole = pipeline(*words)
    assert (
        whole["status"] == "partial"
        and failed(whole) == ["seg_01 IRC"]
        and "--refine-path" in whole["hint"]
    )
    split = pipeline(*words, "--refine-path", out="split")
    assert (split["status"], split["n_segments_reactive"], split["pipeline_mode"]) == (
        "success",
        2,
        "path-search",
    )
    assert split["energy_diagrams"][-1]["labels"] == ["R", "TS1", "IM1", "TS2", "P"]
    _, _, middle, second, _ = split["energy_diagrams"][-1]["energies_kcal"]
    assert split["rate_limiting_step"]["barrier_kcal"] == pytest.approx(second - middle)
    assert read_json("split/model.json")["step"] == {"tag": "seg_02", "has_whole_barrier": True}


def test_another_stereoisomer_is_not_the_intended_product():
    words = ["-i", molecule("formaldehyde"), molecule("cis_hydroxymethylene"), "-q", 0, "--tsopt"]
    summary = pipeline(
        *words, "--mep-mode", "dmf", "--max-nodes", 5
    )  # the hydrogen's shift gives the trans form
    assert failed(summary) == ["seg_01 stereochemistry"]
    assert any("the path's end lies -1.89 kcal/mol" in warning for warning in summary["warnings"])


def test_a_short_irc_verifies_nothing_and_old_results_are_set_aside():
    words = ["-i", molecule("hcn_top"), "-q", 0, "--tsopt"]
    assert failed(pipeline(*words, "--irc-max-cycles", 1, out="flag")) == ["seg_01 IRC"] * 2
    short = pipeline(*words, "--config", write_lines("c.yaml", ["irc: {max_cycles: 1}"]))
    assert failed(short) == ["seg_01 IRC"] * 2 and Path("out/segments/seg_01/ts.xyz").exists()
    lost = pipeline(*words, "--tsopt-max-cycles", 1, "--thermo", "--thresh", "gau_tight")
    assert lost["status"] == "failed" and "Free energies" not in lost["methods"]
    assert "--thresh has no effect" in lost["warnings"][0]
    assert "barrier" not in Path("out/summary.log").read_text()
    assert read_json("out/earlier_runs/1/summary.json") == short
    assert not [*Path("out/segments").rglob("ts.xyz"), *Path("out").glob("energy_diagram*.png")]


def test_a_scan_that_makes_no_product_stops_there(water):
    summary = pipeline("-i", water, "-q", 0, "-s", "[(1,2,1.4)]")
    assert summary["status"] == "failed" and failed(summary) == ["product"]
    assert "path" not in [timing["stage"] for timing in summary["timings"]]
    assert "gave the product" not in summary["methods"] and Path("out/minimised_02.xyz").exists()
    assert Path("out/_work/scan/scan_trj.xyz").exists()


def test_a_stretch_that_goes_back_is_no_reaction(peptide):
    """The floppy peptide may well end in another conformer, which is not what was asked for."""
    scan = f"[({peptide.model[3] + 1},{peptide.model[4] + 1},1.08)]"
    summary = pipeline(*peptide.args, "-s", scan)
    assert summary["status"] == "failed" and failed(summary) == ["reaction"]
    assert summary["rate_limiting_step"] is None


def test_a_first_minimisation_that_changes_a_bond_ends_the_run():
    strained = write_xyz("h2o.xyz", "OHH", [(0, 0, 0), (1.5, 0, 0), (-0.2, 0.9, 0)])
    summary = pipeline("-i", strained, "-q", 0, "-s", "[(1,3,2.5)]", "--tsopt")
    assert summary["status"] == "failed" and failed(summary) == ["structures"]
    assert "minimising structure 1 forms O1-H2" in summary["verdict"]
    assert summary["n_gradient_calls"] < 20


@pytest.mark.once
def test_dft_single_points():
    need(importlib.util.find_spec("pyscf"), "PySCF")
    summary = pipeline(
        "-i",
        molecule("hcn_top"),
        "-q",
        0,
        "--tsopt",
        "--thermo",
        "--dft",
        "--dft-func-basis",
        "pbe/sto-3g",
        "--dft-grid-level",
        1,
    )
    step = summary["post_segments"][0]
    alone = summary_of(
        "dft",
        "-i",
        "out/segments/seg_01/ts.xyz",
        "-q",
        0,
        "--func-basis",
        "pbe/sto-3g",
        "--grid-level",
        1,
        out="d",
    )
    assert (
        summary["status"] == "success"
        and summary["rate_limiting_step"]["method"] == "G_DFT_plus_MLIP"
    )
    assert step["dft"]["energies_au"][1] == pytest.approx(alone["energy_hartree"], abs=1e-7)
    barriers = {
        key: step[key]["barrier_kcal"] for key in ("mlip", "gibbs_mlip", "dft", "gibbs_dft_mlip")
    }
    assert barriers["gibbs_dft_mlip"] - barriers["dft"] == pytest.approx(
        barriers["gibbs_mlip"] - barriers["mlip"]
    )


@pytest.mark.once
def test_it_prepares_a_structure_whose_atoms_tleap_reorders(peptide):
    lines = [line for line in atom_lines(peptide.plain) if "WAT" not in line]
    first = peptide.model[0]
    lines[first : first + 5] = lines[first : first + 5][::-1]  # HG comes first, then OG
    write_lines("raw.pdb", lines)
    # The ends of the path stay as the scan left them. Minimised, they would be one conformer of
    # the peptide or two, by the luck of rounding.
    words = [
        *("-i", "raw.pdb", "-c", "SER", "-r", 0, "-s", f"[({first + 1},{first + 2},1.1)]"),
        *("--no-preopt", "--no-scan-endopt", "--scan-relax-max-cycles", 10),
        *("--max-nodes", 2, "--max-cycles", 1, "-o", "out"),
    ]
    mlmm(*words, "--dry-run")
    assert not Path("out").exists()
    done = mlmm(*words, code=4)
    assert (
        re.search(r"\(HG of SER 2\) to atom \d+ \(OG of SER 2\)", done.stdout)
        and "another order" in done.stderr
    )
    names = [line[12:20].split() for line in atom_lines("out/mm_parm/raw.pdb")]
    oxygen, hydrogen = names.index(["OG", "SER"]), names.index(["HG", "SER"])
    assert oxygen < hydrogen
    ends = frames_of("out/mep_trj.xyz")[0][[0, -1]]
    assert distance(ends, oxygen, hydrogen) == pytest.approx([0.96, 1.1], abs=0.03)
    assert {line[17:20] for line in atom_lines("out/ml_region.pdb")} >= {"SER"}
    assert all(
        Path("out", name).exists() for name in ("mm_parm/raw.parm7", "layered/raw_layered.pdb")
    )


def start(*words):
    command = [BIN / "mlmm", *map(str, words), "-o", "out", "--resume"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def finished_stages(heads):
    """Of the stages that have started, all but the last. With several threads, the IRC's ends and
    the frequencies each run side by side, so none of the last such group need have finished."""
    if heads and os.environ["OMP_NUM_THREADS"] != "1":
        for group in ("_end", "/freq/"):
            if group in heads[-1]:
                return [head for head in heads if group not in head]
    return heads[:-1]


def test_killed_at_random_it_reaches_the_same_barrier():
    words = [
        "all",
        "-i",
        molecule("formaldehyde"),
        "-q",
        0,
        "-s",
        "[(2,3,0.98)]",
        "--tsopt",
        "--thermo",
        "--max-nodes",
        8,
    ]
    whole = pipeline(*words[1:], out="whole")
    generator, started = random.Random(1), []
    for _ in range(40):
        with start(*words) as run:
            lines = [run.stdout.readline() for _ in range(30 + generator.randrange(25))]
            run.kill()
            lines += run.stdout.readlines()
        heads = [line.strip() for line in lines if line.startswith("== ") and "earlier" not in line]
        assert not set(heads) & set(finished_stages(started))  # they are not run again
        started += [head for head in heads if head not in started]
        if any(line.startswith("Report") for line in lines):
            break
    summary = pipeline(*words[1:], "--resume")
    assert (
        summary["status"] == "success" and summary["resumed"] and len(finished_stages(started)) > 3
    )
    assert summary["rate_limiting_step"]["barrier_kcal"] == pytest.approx(
        whole["rate_limiting_step"]["barrier_kcal"], abs=0.01
    )
    assert pipeline(*words[1:], "--resume")["n_gradient_calls"] == 0


@pytest.mark.parametrize(
    "words",
    ["opt -i hcn_top.xyz", "tsopt -i hcn_top.xyz", "irc -i hcn_top.xyz",
     "freq -i hcn_top.xyz --hessian-calc-mode FiniteDifference",
     "scan -i hcn.xyz -s [(1,3,1.5)]", "path-opt -i hcn.xyz hnc.xyz --max-nodes 5",
     "path-search -i hcn.xyz hnc.xyz --max-nodes 5"],
)  # fmt: skip
def test_every_search_takes_up_its_checkpoints(words):
    for name in "hcn", "hnc", "hcn_top":
        molecule(name)
    first, again, afresh = (
        summary_of(*words.split(), "-q", 0, *more, code=(0, 4))
        for more in ([], [], ["--no-resume"])
    )
    assert (
        again["resumed"]
        and again["n_gradient_calls"] <= 4 < first["n_gradient_calls"] == afresh["n_gradient_calls"]
    )
    for key in (
        "energy_hartree",
        "barrier_kcal",
        "n_frames_total",
        "segments",
        "n_opt_cycles",
        "stages",
    ):
        assert again.get(key) == first.get(key)


def test_an_interrupted_search_goes_on_where_it_was(peptide):
    words = ["opt", *peptide.args, "--thresh", "never", "--max-cycles", 10**5, "--dump"]
    with start(*words) as run:
        eventually(lambda: run.stdout.readline() and list(Path("out/checkpoint").glob("minimum-*")))
        assert "another run is at work" in refusal("sp", *peptide.args, "-o", "out")
        assert not Path("out/summary.json").exists()
        run.kill()
    with start(*words) as run:
        cycle = next(int(line.split()[1]) for line in run.stdout if line.startswith("cycle"))
        run.send_signal(signal.SIGINT)
        run.stdout.read()
    assert cycle > 1 and run.returncode == 130
    assert Path("out/optimization_trj.xyz").read_text().count("\n-") >= cycle


def test_resuming_is_refused_after_a_change(water):
    words = ["opt", "-i", water, "-q", 0, "-o", "out", "--out-json"]
    mlmm(*words)
    before = Path("out/summary.json").read_text()
    assert "--thresh" in refusal(*words, "--resume", "--thresh", "baker", code=2)
    assert "another command" in refusal("sp", *words[1:], "--resume", code=2)
    mlmm(*words, "-i", shutil.copy(water, "moved.xyz"), "--resume", "-v", 0, "--dry-run")
    water.write_text(water.read_text().replace("0.99", "0.98"))
    assert (
        "--input" in refusal(*words, "--resume", code=2)
        and Path("out/summary.json").read_text() == before
    )
    (kept,) = Path("out/checkpoint").glob("minimum-*")
    kept.write_bytes(kept.read_bytes()[:-1] + b"x")
    assert "not a whole checkpoint" in refusal(*words, "-i", "moved.xyz", "--resume")


@needs_shared
@pytest.mark.long
def test_the_mutase():
    folder = DATA / "chorismate_mutase"
    summary = pipeline(
        *("-i", folder / "substrate_layered.pdb", "--parm", folder / "wt.sp20.top", "-q", -2),
        *("-s", "[(3741,3762,1.55),(3757,3755,3.0)]", "--tsopt", "--thermo"),
        "--no-convert-files",
    )
    step = summary["post_segments"][0]
    assert summary["status"] == "success" and summary["n_gradient_calls"] <= 1500
    assert step["irc_bond_changes"] == (
        "forms C3741-C3762 (C1-C9 of CHO 232), breaks C3755-O3757 (C5-O7 of CHO 232)"
    )
    assert step["ts_imag"]["frequencies_cm"] == pytest.approx([-480], abs=15)
    assert step["mlip"]["barrier_kcal"] == pytest.approx(12.9, abs=0.3)
    assert summary["rate_limiting_step"]["barrier_kcal"] == pytest.approx(12.4, abs=0.3)
    assert summary["rate_limiting_step"]["barrier_kcal"] == step["gibbs_mlip"]["barrier_kcal"]


def test_a_remedy_that_only_mm_parm_has_names_that_command():
    ethanol = [("C1", 0, 0, 0), ("C2", 1.52, 0, 0), ("O", 2.0, 1.35, 0)]
    path = write_lines("bare.pdb", hetero("LIG", 1, ethanol))
    said = refusal("all", "-i", path, "--model", "LIG", "-s", "[(2,3,2.0)]", "-o", "out")
    assert "pass --add-h" in said and "first run `mlmm mm-parm`" in said
