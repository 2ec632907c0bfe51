"""Energies and forces from other programs."""

import importlib.util
import json
import os
import shutil
import subprocess
from pathlib import Path

from support import BOHR, KCAL, need, write_lines, write_xyz


def openmm_reference(parm, positions, cmap=True):
    """Hartree, and forces in hartree/bohr."""
    need(importlib.util.find_spec("openmm"), "OpenMM")
    import openmm
    from openmm import app

    system = app.AmberPrmtopFile(str(parm)).createSystem(rigidWater=False)
    for force in system.getForces():
        force.setForceGroup(int(isinstance(force, openmm.CMAPTorsionForce)))
    context = openmm.Context(
        system, openmm.VerletIntegrator(1), openmm.Platform.getPlatformByName("Reference")
    )
    context.setPositions(positions / 10)
    context.computeVirtualSites()
    state = context.getState(getEnergy=True, getForces=True, groups={0, 1} if cmap else {0})
    return state.getPotentialEnergy()._value / 4.184 / KCAL, state.getForces(
        asNumpy=True
    )._value / 41.84 / KCAL * BOHR


def xtb_reference(symbols, positions, *options):
    need(shutil.which("xtb"), "xtb")
    write_xyz("model.xyz", symbols, positions)
    subprocess.run(
        ["xtb", "model.xyz", "--acc", "0.01", "--json", *options],
        check=True,
        capture_output=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    return json.loads(Path("xtbout.json").read_text())["total energy"]


def xtb_among(charges, symbols, positions, gfn):
    need(shutil.which("xtb"), "xtb")
    rows = [f"{q:.12f} {' '.join(f'{v:.12f}' for v in x / BOHR)} {s}" for s, q, x in charges]
    write_lines("pcharge", [str(len(rows)), *rows])
    write_lines("embed.inp", ["$embedding", "  input=pcharge", "$end"])
    model = write_xyz("model.xyz", symbols, positions)
    subprocess.run(
        ["xtb", model, "--gfn", gfn, "--acc", "0.01", "--json", "-I", "embed.inp"],
        check=True,
        capture_output=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    return json.loads(Path("xtbout.json").read_text())["total energy"]


def tblite_reference(numbers, positions, charge=0, multiplicity=1, gfn=2, polarised=True):
    """Its result in atomic units, for positions in Å."""
    need(importlib.util.find_spec("tblite"), "tblite's Python package")
    from tblite.interface import Calculator

    calculator = Calculator(f"GFN{gfn}-xTB", numbers, positions / BOHR, charge, multiplicity - 1)
    for name, value in (
        ("verbosity", 0),
        ("accuracy", 1e-3),
        ("max-iter", 500),
        ("mixer-damping", 0.2),
    ):
        calculator.set(name, value)
    if multiplicity > 1 and polarised:
        calculator.add("spin-polarization", 1.0)
    calculator.add("bond-orders")
    return calculator.singlepoint()
