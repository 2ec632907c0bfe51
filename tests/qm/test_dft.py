"""`mlmm dft` and `-b dft` against PySCF used directly."""

import importlib.util
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from backend_support import capped_serine, charges_about_serine, slope_errors, symbols_in
from support import (
    KCAL,
    PROJECT,
    mlmm,
    need,
    pdb_positions,
    refusal,
    summary_of,
    write_xyz,
    xyz_positions,
)

COARSE = ["--grid-level", 1]


@pytest.fixture(autouse=True)
def _with_pyscf(monkeypatch):
    need(importlib.util.find_spec("pyscf"), "PySCF")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def direct(
    symbols, positions, xc, basis, charge=0, spin=0, charges=(), ecp=None, level=1, fit=False
):
    from pyscf import dft, gto, lib, qmmm

    lib.num_threads(1)
    atoms = list(zip(symbols, positions, strict=True))
    mol = gto.M(atom=atoms, basis=basis, ecp=ecp, charge=charge, spin=spin, verbose=0)
    method = dft.KS(mol, xc=xc)
    method = method.density_fit() if fit else method
    if charges:
        method = qmmm.mm_charge(method, [c[2] for c in charges], [c[1] for c in charges])
    method.grids.level = level
    method.conv_tol = 1e-10
    method.kernel()
    assert method.converged
    return method


@pytest.mark.once
@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize(("charge", "multiplicity"), [(0, 1), (1, 2)])
def test_the_energy_equals_pyscfs(peptide, embedded, charge, multiplicity):
    words = [*peptide.args, "-q", charge, "-m", multiplicity, "--embedcharge", embedded]
    summary = summary_of("dft", *words, "--func-basis", "b3lyp/3-21g", *COARSE)
    charges = charges_about_serine(peptide, 12) if embedded else ()
    expected = direct(*capped_serine(peptide), "b3lyp", "3-21g", charge, multiplicity - 1, charges)
    assert summary["model_energy_hartree"] == pytest.approx(expected.e_tot, abs=1e-7)
    assert summary["spin_squared"] == pytest.approx(expected.spin_square()[0], abs=1e-4)
    terms = summary_of("sp", *words, out="sp")["energy_terms"]
    total = terms["real_mm"] - terms["model_mm"] + expected.e_tot
    assert summary["energy_hartree"] == pytest.approx(total, abs=1e-7)
    assert summary["energy_kcal_per_mol"] == pytest.approx(total * KCAL, abs=1e-4)
    assert summary["mlmm_energy"] == pytest.approx(
        {
            "E_real_low_hartree": terms["real_mm"],
            "E_model_low_hartree": terms["model_mm"],
            "E_total_ml_dft_mm_hartree": total,
            "E_total_ml_dft_mm_kcal_per_mol": total * KCAL,
        },
        abs=1e-7,
        rel=1e-9,
    )


def test_files_and_progress(peptide):
    words = [*peptide.args, "--func-basis", "hf/sto-3g", "--embedcharge", "--grid-level", 0]
    assert "SCF cycle   2" in mlmm("dft", *words, "--out-json").stdout
    summary = json.loads(Path("result_dft/summary.json").read_text())
    result = yaml.safe_load(Path("result_dft/result.yaml").read_text())
    assert (summary["status"], summary["n_atoms"], summary["used_gpu"]) == ("converged", 6, False)
    assert summary["level"] == "ONIOM-EE(hf/sto-3g:Amber)"
    assert result["energy"]["hartree"] == pytest.approx(summary["energy_hartree"], abs=1e-12)
    assert result["mlmm_energy"] == pytest.approx(summary["mlmm_energy"], rel=1e-14)
    assert [row["atom"] for row in result["charges"]] == [*(i + 1 for i in peptide.model), None]
    assert [row["iao"] for row in result["charges"]] == pytest.approx(summary["charges"]["iao"])
    assert xyz_positions("result_dft/ml_region_with_linkH.xyz") == pytest.approx(
        capped_serine(peptide)[1], abs=1e-8
    )


@pytest.mark.once
def test_populations_equal_pyscfs(water):
    from pyscf import lo

    summary = summary_of("dft", "-i", water, "-q", 1, "-m", 2, "--func-basis", "pbe/6-31g", *COARSE)
    method = direct("OHH", xyz_positions(water), "pbe", "6-31g", 1, 1)
    mol, spins = method.mol, method.make_rdm1()
    expected = {"mulliken": [], "lowdin": [], "iao": []}
    for density, orbitals, filling in zip(spins, method.mo_coeff, method.mo_occ, strict=True):
        alone = np.array([density, 0 * density])
        iaos = lo.vec_lowdin(lo.iao.iao(mol, orbitals[:, filling > 0]), method.get_ovlp())
        expected["mulliken"].append(method.mulliken_pop(mol, alone, verbose=0)[1])
        expected["lowdin"].append(method.mulliken_meta(mol, alone, verbose=0)[1])
        expected["iao"].append(lo.iao.fast_iao_mullikan_pop(mol, density, iaos, verbose=0)[1])
    for name, (up, down) in expected.items():
        assert summary["charges"][name] == pytest.approx(up + down - mol.atom_charges(), abs=1e-4)
        assert summary["spin_densities"][name] == pytest.approx(down - up, abs=1e-4)


@pytest.mark.once
@pytest.mark.parametrize(
    ("halogen", "method", "ecp", "has_iao"),
    [
        ("I", "pbe/def2-svpd", "def2-svp", True),
        ("Cl", "b3lyp-d3bj/lanl2dz", "lanl2dz", False),
        ("F", "pbe0/sto-3g", None, True),
    ],
)
def test_core_potentials_and_dispersion(halogen, method, ecp, has_iao):
    symbols, x = ["H", halogen], [(0, 0, 0), (0, 0, {"F": 0.92, "Cl": 1.27, "I": 1.61}[halogen])]
    words = ["-i", write_xyz("hx.xyz", symbols, x), "-q", 0, "--func-basis", method, *COARSE]
    summary = summary_of("dft", *words)
    expected = direct(symbols, x, *method.split("/"), ecp=ecp and {halogen: ecp})
    assert summary["energy_hartree"] == pytest.approx(expected.e_tot, abs=1e-7)
    assert summary["ecp_elements"] == ([halogen] if ecp else [])
    assert (summary["charges"]["iao"] is not None) == has_iao
    assert any("IAO" in warning for warning in summary["warnings"]) != has_iao
    assert all(abs(sum(q)) < 1e-6 and -0.1 < q[0] < 0.5 for q in summary["charges"].values() if q)


@pytest.mark.once
@pytest.mark.filterwarnings("ignore:ECP may be available")
def test_each_family_of_valence_bases_gets_its_core_potentials(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "workers")
    from retort_backends.core_potentials import core_potentials
    from retort_backends.wire import Refusal

    cores = {  # the electrons that each family's papers put in the core
        "cc-pwcvdz-pp": {"Zn": 10},
        "aug-cc-pVTZ-PP": {"Cu": 10, "I": 28},
        "ccecp-cc-pvdz": {"H": 0, "O": 2, "S": 10},
        "ccECP_He_aug-cc-pVDZ": {"S": 2},
        "bfd-vdz": {"H": 0, "O": 2},
        "lanl2dz": {"S": 10, "Zn": 18},
        "lanl08": {"Fe": 10},
        "sbkjc": {"O": 2},
        "crenbl": {"O": 2},
        "stuttgart_rsc": {"Zn": 10},
        "def2-mtzvp": {"I": 28},
        "ma-def2-svp": {"Mo": 28},
        "unc-lanl2dz": {"S": 10},
        "lanl2dz@1s1p": {"S": 10},
        "qavg-vszps": {"O": 2},
    }
    for basis, expected in cores.items():
        assert {s: ecp[0] for s, ecp in core_potentials(basis, set(expected)).items()} == expected
    for basis in ("sto-3g", "6-31g(d,p)", "def2-tzvpd", "cc-pvdz", "lanl2dz", "pcseg-0"):
        assert core_potentials(basis, {"H", "C", "O"}) == {}
    lacking = {"gth-dzvp": "H", "cc-pvdz-pp-nr": "Cu", "minao": "I", "ma-def2-svp": "Ce"}
    for basis, symbol in lacking.items():
        with pytest.raises(Refusal):
            core_potentials(basis, {symbol})


@pytest.mark.once
def test_a_core_potential_on_hydrogen_too(water):
    words = ["-i", water, "-q", 0, "--func-basis", "pbe/ccecp-cc-pvdz", *COARSE]
    summary = summary_of("dft", *words)
    expected = direct("OHH", xyz_positions(water), "pbe", "ccecp-cc-pvdz", ecp="ccecp")
    assert summary["energy_hartree"] == pytest.approx(expected.e_tot, abs=1e-7)
    assert summary["ecp_elements"] == ["H", "O"]


def test_an_unconverged_scf_gives_no_energy(water):
    words = ["-i", water, "-q", 0, "--func-basis", "pbe/sto-3g", "--max-cycle", 1, *COARSE]
    summary = summary_of("dft", *words, code=3)
    assert (summary["status"], summary["converged"]) == ("not_converged", False)
    assert summary["energy_hartree"] is None and "mlmm_energy" not in summary
    assert not Path("out/result.yaml").exists()


@pytest.mark.parametrize(
    ("words", "said", "code"),
    [
        ("--func-basis b3lyp", "functional and a basis", 2),
        ("--func-basis pbe/gth-dzvp", "GTH pseudopotentials", 2),
        ("--func-basis b4lyp/sto-3g", "no functional b4lyp", 2),
        ("--func-basis wb97xd/sto-3g", "without the dispersion term", 2),
        ("--func-basis m062x-d3bj/sto-3g", "no such dispersion term", 2),
        ("--func-basis pbe/def9", "no basis def9", 2),
        ("--grid-level 10", "grid level", 2),
        ("--engine gpu --dft-python python3", "no GPU", 1),
    ],
)
def test_refusals_come_before_any_work(water, words, said, code):
    assert said in refusal("dft", "-i", water, "-q", 0, "--dry-run", *words.split(), code=code)


def test_the_tool(serve, water):
    reply = serve().call(
        "run_single_point_dft",
        input_pdb=str(water),
        charge=0,
        func_basis="hf/sto-3g",
        extra_args=["--grid-level", "0"],
    )
    assert reply["status"] == "ok"
    expected = direct("OHH", xyz_positions(water), "hf", "sto-3g", level=0).e_tot
    assert reply["summary"]["energy_hartree"] == pytest.approx(expected, abs=1e-7)


def test_what_is_asked_of_gpu4pyscf_and_reported(water, monkeypatch):
    """PySCF stands in for it, so this shows only that our side of the GPU path runs."""
    Path("fake/gpu4pyscf/dft").mkdir(parents=True)
    card = "{'name': b'Card', 'totalGlobalMem': 2**33}"
    for name, text in {
        "gpu4pyscf/__init__.py": "__version__ = '1'",
        "gpu4pyscf/dft/__init__.py": "",
        "gpu4pyscf/qmmm.py": "from pyscf.qmmm import *",
        "gpu4pyscf/dft/rks_lowmem.py": "from pyscf.dft import RKS",
        "cupy.py": "from types import SimpleNamespace as N\ncuda = N(runtime=N("
        f"getDeviceProperties=lambda i: {card}, runtimeGetVersion=lambda: 12040))",
    }.items():
        Path("fake", name).write_text(text)
    python = Path("backends/dft/bin/python")
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nPYTHONPATH=fake exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setenv("RETORT_BACKENDS", "backends")
    summary = summary_of("dft", "-i", water, "-q", 0, "--func-basis", "hf/sto-3g", *COARSE)
    assert (summary["engine"], summary["used_gpu"], summary["used_lowmem"]) == ("gpu", True, True)
    expected = {"device": "cuda", "gpu_name": "Card", "gpu_vram_gb": 8, "cuda_version": "12.4"}
    assert summary["environment"].items() > expected.items()


@pytest.mark.once
@pytest.mark.parametrize(
    ("xc", "charge", "multiplicity", "level"), [("b3lyp-d3bj", 0, 1, 2), ("pbe", 1, 2, 0)]
)
def test_as_a_backend_its_energy_equals_pyscfs(peptide, xc, charge, multiplicity, level):
    words = [*peptide.args, "-q", charge, "-m", multiplicity, "--dft-grid-level", level]
    summary = summary_of("sp", *words, "-b", "dft", "--func-basis", f"{xc}/sto-3g")
    electrons = (charge, multiplicity - 1, charges_about_serine(peptide, 99))
    expected = direct(*capped_serine(peptide), xc, "sto-3g", *electrons, level=level, fit=True)
    assert summary["energy_terms"]["model_high"] == pytest.approx(expected.e_tot, abs=1e-7)
    assert summary["level"] == f"ONIOM-EE({xc}/sto-3g:Amber)"


@pytest.mark.once
def test_forces_equal_differences_on_an_atom_a_link_host_and_a_charge(peptide):
    words = [*peptide.args[2:], "-b", "dft", "--func-basis", "pbe-d3bj/sto-3g"]
    x = pdb_positions(peptide.pdb)
    distances = np.linalg.norm(x - x[peptide.model[3]], axis=1)
    distances[: max(peptide.model) + 30] = np.inf
    atoms = [peptide.model[3], peptide.host, int(distances.argmin())]
    model = ([*words, "--dft-grid-level", 0], peptide.pdb, symbols_in(peptide.parm))
    assert max(slope_errors(*model, x, atoms)) < 1e-5


@pytest.mark.once
def test_far_charges_on_a_sphere_act_as_they_do_in_pyscf(monkeypatch):
    from pyscf import gto, qmmm, scf

    monkeypatch.syspath_prepend(PROJECT / "workers")
    from retort_backends.point_charges import PointCharges

    random = np.random.default_rng(0)
    mol = gto.M(atom="O 0 0 0; H 1.8 0 0; H -0.4 1.7 0; F 9 1 2", unit="Bohr", charge=-1,
                basis="6-31+g*", verbose=0)  # fmt: skip
    sites = random.uniform(-30, 30, (1500, 3))
    values = random.uniform(-1, 1, len(sites))
    plain = scf.RHF(mol)
    whole = qmmm.mm_charge(scf.RHF(mol), sites, values)
    density = plain.get_init_guess()
    field = PointCharges(mol, sites, values)
    assert len(field.sites) < len(sites) / 2
    energy = np.vdot(density, whole.get_hcore() - plain.get_hcore())
    energy += whole.energy_nuc() - plain.energy_nuc()
    found = np.vdot(density, field.hamiltonian()) + field.nuclear_energy()
    assert found == pytest.approx(energy, abs=1e-7)
    on_atoms, on_charges = field.gradients(density)
    slopes = whole.Gradients()
    expected = slopes.grad_hcore_mm(density) + slopes.grad_nuc_mm()
    assert on_charges == pytest.approx(expected, abs=1e-7)
    assert on_atoms.sum(axis=0) == pytest.approx(-expected.sum(axis=0), abs=1e-7)


def test_its_options_need_dft(water):
    assert "--func-basis is for DFT" in refusal(
        "opt", "-i", water, "-q", 0, "--func-basis", "a/b", code=2
    )


@pytest.mark.once
def test_check_estimates_a_gradient_of_the_default_level(water):
    done = mlmm("check", "-i", water, "-q", 0, "--refine", "dft")
    assert "A gradient of m062x-d3zero/def2-svp takes about" in done.stdout


@pytest.mark.once
def test_an_open_shell_ends_in_a_stable_solution():
    """PySCF's own SCF of the quartet of FeO+ stops on a saddle point."""
    atoms = (["Fe", "O"], [(0, 0, 0), (0, 0, 1.62)])
    method = direct(*atoms, "hf", "3-21g", charge=1, spin=3)
    plain = method.e_tot
    for _ in range(5):
        orbitals, _, is_stable, _ = method.stability(return_status=True)
        if not is_stable:
            method = method.newton().run(orbitals, method.mo_occ)
    words = ["-i", write_xyz("feo.xyz", *atoms), "-q", 1, "-m", 4, "--func-basis", "hf/3-21g"]
    for command in (["dft"], ["sp", "-b", "dft", "--no-density-fit"]):
        summary = summary_of(*command, *words, out=command[0])
        energy = summary.get("energy_hartree") or summary["energy_au"]
        assert energy < method.e_tot + 1e-5 < plain - 0.01
        assert any("broken-symmetry" in warning for warning in summary["warnings"])


def test_a_transition_metal_changes_the_default_functional():
    words = ["sp", "-i", write_xyz("fe.xyz", ["Fe"], [(0, 0, 0)]), "-q", 2, "-m", 5, "-b", "dft"]
    assert "Level: b3lyp-d3bj/def2-svp" in mlmm(*words, "--dry-run").stdout
    assert "Level: m062x/" in mlmm(*words, "--func-basis", "m062x/def2-svp", "--dry-run").stdout
