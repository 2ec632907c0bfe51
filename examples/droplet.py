"""Builds the demo's system from nothing: chorismate and a guanidinium ion in a water droplet.

The molecules are sketched from bond lengths and angles, and AmberTools gives them GAFF2 parameters,
AM1-BCC charges and water.
"""

import math
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Positions = dict[str, NDArray[np.float64]]
# An atom, bonded to the second, at an angle to the third and a torsion to the fourth (Å, degrees).
Row = tuple[str, str, str, str, float, float, float]

# The natural (3R,4R) form, with its side chain over the ring, ready to react. It grows from C1, C2
# and C3, which sketch() places.
CHORISMATE: list[Row] = [
    ("C4", "C3", "C2", "C1", 1.54, 116, -7),
    ("C5", "C4", "C3", "C2", 1.50, 114, 3),
    ("C6", "C5", "C4", "C3", 1.33, 124, 1),
    ("C7", "C1", "C2", "C3", 1.52, 121, 180),
    ("O1", "C7", "C1", "C2", 1.26, 117, 0),
    ("O2", "C7", "C1", "C2", 1.26, 117, 180),
    ("O3", "C3", "C2", "C1", 1.43, 113, -137),
    ("O4", "C4", "C3", "C2", 1.43, 111, 129),
    ("C8", "O3", "C3", "C2", 1.36, 120, 64),
    ("C9", "C8", "O3", "C3", 1.34, 124, 0),
    ("C10", "C8", "O3", "C3", 1.55, 113, 180),
    ("O5", "C10", "C8", "O3", 1.26, 117, -105),
    ("O6", "C10", "C8", "O3", 1.26, 117, 75),
    ("H2", "C2", "C1", "C7", 1.09, 118, 0),
    ("H3", "C3", "C2", "C1", 1.10, 107, 112),
    ("H4", "C4", "C3", "C2", 1.10, 108, -118),
    ("H5", "C5", "C4", "C3", 1.09, 115, 180),
    ("H6", "C6", "C5", "C4", 1.09, 121, 180),
    ("HO4", "O4", "C4", "C3", 0.97, 107, -55),
    ("H91", "C9", "C8", "O3", 1.08, 123, 0),
    ("H92", "C9", "C8", "O3", 1.08, 118, 180),
]
# In a salt bridge with the ring's carboxylate.
GUANIDINIUM: list[Row] = [
    ("CZ", "C7", "O1", "O2", 4.00, 63, 0),
    ("N1", "CZ", "C7", "O1", 1.33, 60, 0),
    ("N2", "CZ", "C7", "O1", 1.33, 60, 180),
    ("N3", "CZ", "N1", "N2", 1.33, 120, 180),
    ("HN11", "N1", "CZ", "N2", 1.01, 120, 0),
    ("HN12", "N1", "CZ", "N2", 1.01, 120, 180),
    ("HN21", "N2", "CZ", "N1", 1.01, 120, 0),
    ("HN22", "N2", "CZ", "N1", 1.01, 120, 180),
    ("HN31", "N3", "CZ", "N1", 1.01, 120, 0),
    ("HN32", "N3", "CZ", "N1", 1.01, 120, 180),
]
N_CHORISMATE_ATOMS = 3 + len(CHORISMATE)

LEAP_SCRIPT = """
source leaprc.gaff2
source leaprc.water.tip3p
loadamberparams CHO.frcmod
loadamberparams GAI.frcmod
CHO = loadmol2 CHO.mol2
GAI = loadmol2 GAI.mol2
system = combine {CHO GAI}
solvateshell system TIP3PBOX 9.0
saveamberparm system droplet.parm7 droplet.rst7
savepdb system droplet.pdb
quit
"""


def _place(positions: Positions, rows: list[Row]) -> None:
    for name, bonded, second, third, length, angle, torsion in rows:
        axis = positions[bonded] - positions[second]
        axis /= np.linalg.norm(axis)
        normal = np.cross(positions[second] - positions[third], axis)
        normal /= np.linalg.norm(normal)
        bend, turn = math.radians(angle), math.radians(torsion)
        sideways = math.cos(turn) * np.cross(normal, axis) + math.sin(turn) * normal
        direction = math.sin(bend) * sideways - math.cos(bend) * axis
        positions[name] = positions[bonded] + length * direction


def sketch() -> Positions:
    positions = {"C1": np.array([-0.71, 1.14, 0]), "C2": np.zeros(3), "C3": np.array([1.5, 0, 0])}
    _place(positions, CHORISMATE + GUANIDINIUM)
    return positions


def _run(directory: Path, *command: str) -> None:
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


def _parametrise(directory: Path, residue: str, atoms: Positions, charge: int) -> None:
    lines = [
        f"HETATM{serial:5d} {name:>4} {residue}     1    {x:8.3f}{y:8.3f}{z:8.3f}"
        f"  1.00  0.00{name[0]:>12}\n"
        for serial, (name, (x, y, z)) in enumerate(atoms.items(), 1)
    ]
    (directory / f"{residue}.pdb").write_text("".join(lines))
    files = f"-i {residue}.pdb -fi pdb -o {residue}.mol2 -fo mol2"
    _run(
        directory,
        *f"antechamber {files} -at gaff2 -c bcc -nc {charge} -pf y".split(),
        *("-ek", "maxcyc=0,qm_theory='AM1'"),
    )
    _run(directory, *f"parmchk2 -i {residue}.mol2 -f mol2 -o {residue}.frcmod -s 2".split())


def build(directory: Path) -> tuple[Path, Path]:
    """Returns the PDB file and the topology. Chorismate's atoms come first."""
    directory.mkdir(parents=True, exist_ok=True)
    atoms = list(sketch().items())
    _parametrise(directory, "CHO", dict(atoms[:N_CHORISMATE_ATOMS]), -2)
    _parametrise(directory, "GAI", dict(atoms[N_CHORISMATE_ATOMS:]), 1)
    (directory / "leap.in").write_text(LEAP_SCRIPT)
    _run(directory, "tleap", "-f", "leap.in")
    return directory / "droplet.pdb", directory / "droplet.parm7"
