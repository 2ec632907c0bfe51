"""What the tests of embedding, workers and DFT share."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import parmed
from support import BOHR, PROJECT, need, pdb_positions, summary_of, write_xyz

BACKENDS = PROJECT / "build" / "backends"
LINK_FRACTION = (1.4362 + 0.7561) / (2 * 1.4362)  # of a C-C bond


def symbols_in(parm):
    return [parmed.periodic_table.Element[a.atomic_number] for a in parmed.load_file(str(parm))]


def capped_serine(peptide, x=None, method="scaled"):
    """The peptide's model system, in Å."""
    x = pdb_positions(peptide.pdb) if x is None else x
    inner = x[peptide.model[0]]
    bond = x[peptide.host] - inner
    fraction = LINK_FRACTION if method == "scaled" else 1.09 / np.linalg.norm(bond)
    return "CHHOHH", np.array([*x[peptide.model], inner + fraction * bond])


def charges_about_serine(peptide, cutoff, x=None):
    """(symbol, charge, position in Å) by the documented rules, with ParmEd."""
    x = pdb_positions(peptide.pdb) if x is None else x
    topology = parmed.load_file(str(peptide.parm))
    host = topology[peptide.host]
    heirs = [a for a in host.bond_partners if a.idx not in peptide.model]
    estate = host.charge + sum(topology[i].charge for i in peptide.model)
    for atom in heirs:
        atom.charge += estate / len(heirs)
    host.charge = 0
    near = np.linalg.norm(x[:, None] - x[peptide.model], axis=2).min(axis=1) <= cutoff
    return [
        (atom.element_name, atom.charge, x[atom.idx])
        for atom in topology
        if atom.idx not in peptide.model and any(near[a.idx] for a in atom.residue)
    ]


def slope_errors(words, reference, symbols, x, atoms, step=1e-3):
    """For each atom, |force + central difference of the energy| along a random direction."""

    def energy_at(positions):
        moved = write_xyz("moved.xyz", symbols, positions)
        return summary_of("sp", *words, "-i", moved, "--ref-pdb", reference)["energy_au"]

    energy_at(x)
    forces = np.load("out/forces.npy")
    errors = []
    for atom in atoms:
        shift = np.zeros_like(x)
        shift[atom] = np.random.default_rng(atom).normal(size=3)
        shift /= np.linalg.norm(shift)
        slope = (energy_at(x + step * shift) - energy_at(x - step * shift)) / (2 * step / BOHR)
        errors.append(abs(slope + np.vdot(forces, shift)))
    return errors


def make_model(backend, xyz, charge, multiplicity, directory="."):
    """The path of a new model file, and what the backend's package says of the structure."""
    python = BACKENDS / backend / "bin" / "python"
    need(python.exists() and (BACKENDS / "test-weights").is_dir(), "`make test-backends`")
    path = Path(directory, f"{backend}.pt").resolve()
    script = Path(__file__).with_name("ml_models.py")
    done = subprocess.run(
        [python, script, backend, path, xyz, str(charge), str(multiplicity)],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(PROJECT / "workers")},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return path, json.loads(done.stdout.splitlines()[-1])
