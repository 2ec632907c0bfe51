"""The subcommands as functions, and what they leave of the process that calls them."""

import ctypes
import inspect
import os
import re
import shutil
import signal
import subprocess
import sys
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import retort
import user_script
from molecules import molecule, read_json
from summary_types import assert_fits
from support import BUILD, PROJECT, mlmm, need, summary_of

pytestmark = [pytest.mark.once, pytest.mark.filterwarnings("ignore::retort.RetortWarning")]
NAMES = re.findall(r"^  (\S+)", mlmm("--help").stdout, re.M)


def typed(function, *args, **options):
    summary = function(*args, **options)
    assert_fits(summary, typing.get_type_hints(function)["return"])
    return summary


@pytest.mark.parametrize("name", NAMES)
def test_each_subcommand_has_a_function_with_its_flags_and_a_type(name):
    function = getattr(retort, name.replace("-", "_"))
    lines = re.findall(r"^  (?:-\w, )?--([\w-]+)", mlmm(name, "--help-advanced").stdout, re.M)
    flags = {flag.replace("-", "_") for flag in lines} - {"help"}
    assert {key.rstrip("_") for key in inspect.signature(function).parameters} == {
        *flags,
        "progress",
    }
    assert typing.is_typeddict(typing.get_type_hints(function)["return"])


def test_a_function_returns_the_summary_and_prints_nothing(peptide, capfd):
    lines = []
    options = {"parm": peptide.parm, "charge": np.int64(0), "progress": lines.append}
    summary = typed(retort.sp, peptide.pdb, **options)
    assert capfd.readouterr() == ("", "")
    assert lines == mlmm("sp", *peptide.args, "--no-resume").stdout.splitlines()[-len(lines) :]
    assert summary["energy_au"] == pytest.approx(
        summary_of("sp", *peptide.args)["energy_au"], 1e-12
    )
    assert retort.sp(peptide.pdb, dry_run=True, **options)["status"] == "dry_run"


def test_the_summaries_of_a_reaction_have_their_types():
    hcn, hnc = molecule("hcn"), molecule("hnc")
    typed(retort.opt, hcn, charge=0, dist_freeze=[(1, np.int64(2), np.float64(1.2))])
    typed(retort.tsopt, molecule("hcn_top"), charge=0)
    top = "result_tsopt/final_geometry.xyz"
    assert typed(retort.freq, top, charge=0)["n_imaginary"] == 1
    typed(retort.irc, top, charge=0)
    typed(retort.path_opt, [hcn, hnc], charge=0, max_nodes=6)
    typed(retort.path_search, [hcn, hnc], charge=0, max_nodes=6)
    typed(retort.bond_summary, [hcn, hnc])
    assert typed(retort.energy_diagram, [0, 12.5, -3], output="d.svg")["n_points"] == 3
    stages = [[(1, 2, 1.3)], [(1, 2, 1.2), (1, 3, 1.1)]]
    assert typed(retort.scan, hcn, charge=0, scan_lists=stages)["n_stages"] == 2
    typed(retort.trj2fig, "result_scan/scan_trj.xyz", out="t.svg")
    typed(retort.scan2d, hcn, charge=0, scan_lists=[(1, 2, 1.1, 1.2), (1, 3, 1.0, 1.1)])
    barrier = user_script.barrier(hcn, hnc)
    assert_fits(summary := read_json("result_all/summary.json"), retort.results.AllSummary)
    assert barrier == summary["rate_limiting_step"]["barrier_kcal"]
    assert user_script.largest_force(hcn) > 0


def test_the_summaries_of_a_preparation_have_their_types(peptide):
    model = {"parm": peptide.parm, "charge": 0}
    typed(retort.inspect, peptide.pdb, near="SER 2", measure=[(1, 2)])
    typed(retort.add_elem_info, peptide.pdb, out="e.pdb")
    typed(retort.fix_altloc, peptide.pdb, out="a.pdb")
    indices = np.add(peptide.model, 1)
    layers = typed(retort.define_layer, peptide.plain, model_indices=indices, output="l.pdb")
    assert layers["layers"]["ml"] == len(peptide.model)
    typed(retort.extract, peptide.plain, center="SER", output="p.pdb", ligand_charge={"LIG": -1})
    typed(retort.check, peptide.pdb, **model)
    typed(retort.md, peptide.pdb, time_ps=0.2, backend="none", parm=peptide.parm)
    typed(retort.oniom_export, peptide.pdb, output="g.gjf", **model)
    typed(retort.oniom_import, "g.gjf")


def test_a_failure_and_an_unconverged_result_raise(water):
    with pytest.raises(retort.RetortError, match=r"absent\.xyz.*; recover: check") as failure:
        retort.opt("absent.xyz", charge=0)
    assert (failure.value.exit_code, failure.value.summary["status"]) == (1, "error")
    with pytest.raises(retort.IncompleteError, match="--max-cycles") as failure:
        retort.opt(water, charge=0, max_cycles=1)
    assert failure.value.summary["status"] == "not_converged"
    with pytest.raises(retort.RetortError, match="'tight' is not a valid value"):
        retort.opt(water, charge=0, thresh="tight")
    with pytest.raises(ValueError, match="null character"):
        retort.opt(f"{water}\0.pdb", charge=0)


def test_a_text_stays_a_value(water):
    name = os.fsdecode(b"--help \xff'.xyz")
    shutil.copy(water, name)
    assert retort.sp(name, charge=-2, out_dir="-o")["forces_path"].endswith("/-o/forces.npy")


def test_a_warning_is_pythons_and_points_at_the_caller(water):
    with pytest.warns(retort.RetortWarning, match="has no effect") as caught:
        summary = retort.sp(water, charge=0, workers=2)
    assert [(str(w.message), w.filename) for w in caught] == [(summary["warnings"][0], __file__)]


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize(
    ("stop", "kind"), [(press_ctrl_c, KeyboardInterrupt), (lambda: 1 / 0, ZeroDivisionError)]
)
def test_ctrl_c_or_a_failing_callback_stops_a_run_in_good_order(peptide, stop, kind):
    def watch(line):
        if line.startswith("Level"):
            stop()

    options = {"parm": peptide.parm, "charge": 0, "out_dir": "out"}
    with pytest.raises(kind):
        retort.md(peptide.pdb, time_ps=1000, progress=watch, **options)
    assert read_json("out/summary.json")["error_type"] == "KeyboardInterrupt"
    assert retort.sp(peptide.pdb, **options)["status"] == "ok"  # neither locked nor interrupted


def test_runs_side_by_side_keep_their_own_lines_and_files():
    def run(name):
        lines = []
        summary = retort.freq(molecule(name), charge=0, out_dir=name, progress=lines.append)
        return summary["energy_hartree"], lines

    names = ["hcn", "ammonia", "formaldehyde", "cyanamide"]
    with ThreadPoolExecutor(len(names)) as pool:
        found = list(pool.map(run, names))
    for name, (energy, lines) in zip(names, found, strict=True):
        alone = summary_of("freq", "-i", f"{name}.xyz", "-q", 0, out=f"alone_{name}")
        assert energy == pytest.approx(alone["energy_hartree"], abs=1e-9)
        assert sum(line.startswith("Atoms: ") for line in lines) == 1
        (manifest,) = Path(name).rglob("manifest*")
        assert all(path.name in manifest.read_text() for path in Path(name).glob("mode_*"))


def test_two_runs_do_not_share_a_directory(peptide):
    def intrude(line):
        retort.sp(peptide.pdb, parm=peptide.parm, charge=0, out_dir="result_md")

    with pytest.raises(retort.RetortError, match="another run is at work"):
        retort.md(peptide.pdb, parm=peptide.parm, charge=0, time_ps=1000, progress=intrude)


def test_the_process_keeps_its_signals_threads_and_descriptors(water):
    blas, openmp = ctypes.CDLL("libopenblas.so.0"), ctypes.CDLL("libgomp.so.1")

    def state():
        signals = re.findall("^Sig(?:Ign|Cgt).*", Path("/proc/self/status").read_text(), re.M)
        counts = blas.openblas_get_num_threads(), openmp.omp_get_max_threads()
        return signals, counts, os.getcwd(), len(os.listdir("/proc/self/fd"))

    retort.inspect(water)  # the C library takes a signal for itself with the first thread
    usual = blas.openblas_get_num_threads()
    blas.openblas_set_num_threads(2)
    before = state()
    retort.opt(water, charge=0, deterministic=True)
    retort.Calculator(water, charge=0, deterministic=True).get_forces()
    assert state() == before
    blas.openblas_set_num_threads(usual)


def test_a_decimal_comma_and_threads_change_no_file(peptide):
    need(shutil.which("localedef") and Path("/usr/share/i18n/locales/de_DE").exists(), "locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE"], check=True)
    script = f"""
import locale, retort
locale.setlocale(locale.LC_ALL, "de_DE")
retort.freq("{molecule("cyanamide")}", charge=0, temperature=298.5, progress=print)
axes = [(1, 2, 1.0, 1.4), (1, 3, 0.9, 1.3)]
retort.scan2d("{molecule("hcn")}", charge=0, scan_lists=axes, progress=print)
assert locale.str(0.5) == "0,5"
"""
    env = {"LOCPATH": os.getcwd(), "OMP_NUM_THREADS": "3", "PYTHONUTF8": "1"}
    env["PYTHONPATH"] = str(BUILD / "share/retort/python")
    said = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    files = sorted(Path().glob("result_*/**/*.xyz"))
    (manifest,) = Path("result_freq").rglob("manifest*")
    assert len(files) > 15 and not re.search(
        r"\d,\d{3}", said + "".join(map(Path.read_text, files))
    )
    assert all(path.name in manifest.read_text() for path in Path("result_freq").glob("mode_*"))


def test_the_envelope_is_the_servers(serve, water):
    server = serve()
    tools = {tool["name"]: tool for tool in server.request("tools/list")["result"]["tools"]}
    fields = tools["run_single_point_oniom"]["outputSchema"]["properties"]
    assert tuple(fields["status"]["enum"]) == retort.MCP_SUBCMD_RESULT_STATUSES
    reply = server.call("run_single_point_oniom", input_pdb=str(water), charge=0)
    assert_fits(reply, retort.SubcmdResultDict)
    assert reply.keys() >= retort.SubcmdResultDict.__required_keys__
    assert user_script.has_succeeded(reply)


def test_the_library_exports_what_its_header_declares():
    header = (PROJECT / "include/retort/retort.h").read_text()
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lib/libretort.so"])
    assert set(symbols.decode().split()[2::3]) == set(re.findall(r"(retort_\w+)\(", header))
