"""Retort's own GFN2-xTB and GFN1-xTB, against tblite, the xtb program and their own differences."""

import os

import numpy as np
import pytest
from ase.build import molecule as g2
from ase.data import chemical_symbols, covalent_radii
from oracles import tblite_reference, xtb_reference
from scipy.spatial.transform import Rotation
from support import BOHR, KCAL, mlmm, summary_of, write_xyz

CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
LANTHANIDES = range(58, 72)  # their f electrons are in the core


def single_point(numbers, x, charge=0, multiplicity=1, gfn=2, *words):
    path = write_xyz("x.xyz", [chemical_symbols[z] for z in numbers], x)
    words = ["-i", path, "-q", charge, "-m", multiplicity, "-b", f"gfn{gfn}", *words]
    return summary_of("sp", *words), -np.load("out/forces.npy")


def assert_equals_tblite(*case):
    summary, gradient = single_point(*case)
    reference = tblite_reference(*case)
    assert summary["energy_au"] == pytest.approx(reference["energy"], abs=1e-7), case[0]
    assert gradient == pytest.approx(reference["gradient"], abs=1e-6), case[0]
    return summary, reference


def shaken(name, seed=0):
    atoms = g2(name)
    return atoms.numbers, atoms.positions + np.random.default_rng(seed).normal(
        0, 0.04, (len(atoms), 3)
    )


def compound(number):
    """With up to three partners, so that the shell is closed."""
    electrons = 3 if number in LANTHANIDES else number
    partners = [9] if electrons % 2 else [9, 17]
    if number in (7, 15, 33, 51, 83):  # with one partner, a degenerate level would be half full
        partners = [9, 17, 1]
    if number in (2, 10, 18, 36):  # tblite does not converge their halides
        return np.array([number, 1, 9]), np.array(
            [[0.01, 0.02, 0.03], *CORNERS[0] * [[1.6], [2.5]]]
        )
    x = [
        corner * (covalent_radii[number] + covalent_radii[z])
        for corner, z in zip(CORNERS, partners, strict=False)
    ]
    return np.array([number, *partners]), np.array([[0.01, 0.02, 0.03], *x])


def hexaaquo(number, distance=2.1):
    x = [np.zeros(3)]
    for axis in [*np.eye(3), *-np.eye(3)]:
        aside = 0.77 * np.roll(abs(axis), 1)
        x += [distance * axis, (distance + 0.58) * axis + aside, (distance + 0.58) * axis - aside]
    noise = np.random.default_rng(number).normal(0, 0.02, (19, 3))
    return np.array([number, *[8, 1, 1] * 6]), np.array(x) + noise


def water_cluster(n_side, seed=0):
    rng = np.random.default_rng(seed)
    water = g2("H2O")
    places = 3.1 * np.indices([n_side] * 3).reshape(3, -1).T
    x = [Rotation.random(rng=rng).apply(water.positions) + place for place in places]
    return np.tile(water.numbers, len(places)), np.concatenate(x)


@pytest.mark.parametrize("gfn", [2, pytest.param(1, marks=pytest.mark.once)])
def test_every_element(gfn):
    """In GFN1, tblite 0.8 differs for the fifth period from the xtb program, which defines it."""
    for number in range(1, 87):
        numbers, x = compound(number)
        if number in LANTHANIDES:
            summary, _ = single_point(numbers, x, 0, 1 + min(number - 57, 71 - number), gfn)
            assert summary["energy_au"] == pytest.approx(
                tblite_reference(numbers, x, 0, 1, gfn)["energy"], abs=1e-7
            )
        elif gfn == 1 and 37 <= number <= 56:
            theirs = xtb_reference(
                [chemical_symbols[z] for z in numbers], x, "--gfn", "1", "--norestart"
            )
            assert single_point(numbers, x, 0, 1, 1)[0]["energy_au"] == pytest.approx(
                theirs, abs=2e-7
            )
        else:
            assert_equals_tblite(numbers, x, 0, 1, gfn)


@pytest.mark.parametrize("gfn", [2, 1])
@pytest.mark.parametrize(
    ("name", "charge", "multiplicity"),
    [("CH3COOH", 0, 1), ("OH", -1, 1), ("CH3S", 0, 2), ("O2", 0, 3), ("C6H6", 1, 2), ("O2", 0, 1)],
)
def test_ions_radicals_and_a_degenerate_level(name, charge, multiplicity, gfn):
    summary, reference = assert_equals_tblite(*shaken(name), charge, multiplicity, gfn)
    assert summary["charges"]["mulliken"] == pytest.approx(reference["charges"], abs=1e-6)
    assert summary["level"] == f"{'sp' * (multiplicity > 1)}GFN{gfn}-xTB"
    if multiplicity > 1:
        assert sum(summary["spin_densities"]["mulliken"]) == pytest.approx(multiplicity - 1)


def test_bond_orders():
    summary, reference = assert_equals_tblite(*shaken("CH3COOH"))
    orders = np.squeeze(reference["bond-orders"])
    expected = {(a + 1, b + 1): orders[a, b] for a, b in np.argwhere(np.triu(orders) >= 0.1)}
    assert {
        tuple(bond["atoms"]): bond["order"] for bond in summary["bond_orders"]
    } == pytest.approx(expected, abs=1e-6)


def test_a_halogen_bond():
    numbers = np.array([6, 35, 7, 1, 1, 1, 1, 1, 1])
    methyl, amine = (
        1.05 * CORNERS[1:] @ Rotation.align_vectors([[0, 0, s]], [CORNERS[0]])[0].as_matrix().T
        for s in (1, -1)
    )
    x = np.array(
        [[0, 0, 0], [0, 0, 1.95], [0.4, 0, 4.9], *methyl, *(amine + np.array([0.4, 0, 4.9]))]
    )
    assert_equals_tblite(numbers, x, 0, 1, 1)


def test_spin_polarisation_puts_the_quintet_of_iron_lowest():
    iron = hexaaquo(26)
    energies = [assert_equals_tblite(*iron, 2, m)[0]["energy_au"] for m in (1, 5)]
    plain, _ = single_point(*iron, 2, 5, 2, "--no-spin-polarisation")
    assert plain["energy_au"] == pytest.approx(
        tblite_reference(*iron, 2, 5, polarised=False)["energy"], abs=1e-7
    )
    assert (energies[1] - energies[0]) * KCAL < -10 < 30 < (plain["energy_au"] - energies[0]) * KCAL


@pytest.mark.once
@pytest.mark.parametrize("gfn", [2, 1])
def test_a_cluster_that_reaches_beyond_the_cutoffs(gfn):
    numbers, x = water_cluster(3)
    assert_equals_tblite(numbers, x + np.repeat(x[::3], 3, axis=0) * [4, 0.5, 0], 0, 1, gfn)


@pytest.mark.parametrize("seed", range(3))
def test_turning_moving_and_renumbering_change_nothing(seed):
    rng = np.random.default_rng(seed)
    numbers, x = hexaaquo(30)
    turn, order = Rotation.random(rng=rng), rng.permutation(len(numbers))
    summary, gradient = single_point(numbers, x, 2)
    other, turned = single_point(numbers[order], turn.apply(x[order]) + rng.normal(0, 300, 3), 2)
    assert other["energy_au"] == pytest.approx(summary["energy_au"], abs=1e-9)
    assert turned == pytest.approx(turn.apply(gradient[order]), abs=2e-8)


def test_any_number_of_threads_gives_the_same_bits(monkeypatch):
    results = []
    for threads in 1, 3:
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        path = write_xyz("x.xyz", "OHH" * 27, water_cluster(3)[1])
        mlmm("sp", "-i", path, "-q", 0, "--hess", "-o", threads, env=dict(os.environ))
        results.append([np.load(f"{threads}/{name}.npy") for name in ("forces", "hessian")])
    assert all(np.array_equal(*pair) for pair in zip(*results, strict=True))


@pytest.mark.parametrize("kernel", ["avx2", "portable"])
def test_each_kernel_gives_the_same(kernel, monkeypatch):
    case = (*hexaaquo(26), 2, 5, 2, "--hess", "--no-resume")
    summary, gradient = single_point(*case)
    hessian = np.load("out/hessian.npy")
    monkeypatch.setenv("RETORT_KERNEL", kernel)
    if mlmm("--version", code=(0, 2)).returncode:
        pytest.skip(f"this processor cannot run {kernel}")
    other, other_gradient = single_point(*case)
    assert other["energy_au"] == pytest.approx(summary["energy_au"], abs=1e-9)
    assert other_gradient == pytest.approx(gradient, abs=2e-8)
    assert np.load("out/hessian.npy") == pytest.approx(hessian, abs=1e-6)


@pytest.mark.parametrize(
    "case",
    [
        (*shaken("CH3COOH"), 0, 1, 2),
        (*shaken("SO2"), 0, 1, 1),
        (*shaken("CH3S"), 0, 2, 2),
        (*shaken("O2"), 0, 1, 2),
        (*hexaaquo(26), 2, 5, 2),
        (*water_cluster(3), 0, 1, 2),
    ],
    ids=["closed", "gfn1", "radical", "smeared", "metal", "single precision"],
)
def test_the_gradient_and_the_hessian_equal_differences(case):
    numbers, x, *state = case
    direction = np.random.default_rng(1).normal(size=x.shape)
    direction /= np.linalg.norm(direction)
    step = 2e-4
    ahead, behind = (single_point(numbers, x + s * BOHR * direction, *state) for s in (step, -step))
    summary, gradient = single_point(*case, "--hess")
    slope = (ahead[0]["energy_au"] - behind[0]["energy_au"]) / (2 * step)
    assert slope == pytest.approx(np.vdot(gradient, direction), abs=1e-6)
    change = (ahead[1] - behind[1]).ravel() / (2 * step)
    assert np.load("out/hessian.npy") @ direction.ravel() == pytest.approx(change, abs=2e-5)
    assert summary["n_hessian_gradient_calls"] == 1


def test_the_steps_of_a_search_are_as_good_as_a_fresh_start():
    """These orbitals follow the geometry in single precision, without a diagonalisation."""
    path = write_xyz("start.xyz", "OHH" * 27, water_cluster(3)[1])
    summary = summary_of("opt", "-i", path, "-q", 0, "--max-cycles", 8, out="opt", code=4)
    fresh = summary_of("sp", "-i", "opt/final_geometry.xyz", "-q", 0)
    assert summary["energy_hartree"] == pytest.approx(fresh["energy_au"], abs=2e-9)
    assert summary["final_max_force"] == pytest.approx(
        np.abs(np.load("out/forces.npy")).max(), abs=5e-6
    )


def test_an_electron_that_sloshes_between_distant_ions_settles():
    """An acetate and Mg2+, 9 Å apart in vacuum, share a level."""
    atoms = g2("CH3COOH")
    del atoms[list(atoms.numbers).index(1)]
    summary, _ = assert_equals_tblite(
        np.append(atoms.numbers, 12), np.vstack([atoms.positions, [9, 0, 0]]), 1
    )
    assert not [warning for warning in summary["warnings"] if "retried" in warning]
