"""Systems whose free energies are known, and readers for what dynamics writes."""

from pathlib import Path

import numpy as np
import parmed
from parmed.topologyobjects import (
    Angle,
    AngleType,
    Atom,
    AtomType,
    Bond,
    BondType,
    Dihedral,
    DihedralType,
)
from support import write_xyz

KT = 0.001987204259 * 300  # kcal/mol
# Planck's constant over the root of 2 pi kT, in Å sqrt(u): the thermal wavelength of one dalton.
WAVELENGTH = 6.62607015e-34 / np.sqrt(2 * np.pi * 1.66053907e-27 * 1.380649e-23 * 300) * 1e10
ROTOR_TERMS = [(2.5, 2, 180), (0.5, 1, 0)]  # kcal/mol, period and phase
ROTOR_SHAPE = np.array([(-0.5, 1.41, 0), (0, 0, 0), (1.5, 0, 0), (2.0, 1.41, 0)])

DOUBLE_WELL = """
import numpy as np
from ase.calculators.calculator import Calculator

class Well(Calculator):
    implemented_properties = ("energy", "forces")

    def calculate(self, atoms, properties, changes):
        bond = atoms.positions[1] - atoms.positions[0]
        r = np.linalg.norm(bond)
        u, height = (r - 2) / 0.6, 6 / 23.060548
        pull = height * 4 * u * (u * u - 1) / 0.6 * bond / r
        self.results = {"energy": height * (u * u - 1) ** 2, "forces": np.array([pull, -pull])}

def get_calculator(**_):
    return Well()
"""


TWO_STEPS = """
import numpy as np
from ase.calculators.calculator import Calculator
from scipy.interpolate import CubicHermiteSpline

CURVE = CubicHermiteSpline(
    [0.9, 1.4, 1.9, 2.4, 2.9, 3.4, 3.9], [20, 0, 5, -10, 3, -14, 6], [-80, 0, 0, 0, 0, 0, 80]
)

class Steps(Calculator):
    implemented_properties = ("energy", "forces")

    def calculate(self, atoms, properties, changes):
        bond = atoms.positions[1] - atoms.positions[0]
        r = np.linalg.norm(bond)
        pull = CURVE(r, 1) / 23.060548 * bond / r
        self.results = {"energy": float(CURVE(r)) / 23.060548, "forces": np.array([pull, -pull])}

def get_calculator(**_):
    return Steps()
"""


def table(*parts):
    return np.genfromtxt(Path(*parts), delimiter=",", names=True)


def rotor():
    """Four carbons with no forces but their bonds, angles and torsion. Returns pmf's options."""
    chain = parmed.Structure()
    kind = AtomType("CT", 1, 12.011, 6)
    kind.set_lj_params(0, 0)
    for i in range(4):
        atom = Atom(name=f"C{i + 1}", type="CT", atomic_number=6, mass=12.011, charge=0)
        atom.atom_type = kind
        chain.add_atom(atom, "ROT", 1)
    atoms = chain.atoms
    chain.bond_types.append(BondType(200, 1.5, chain.bond_types))
    chain.angle_types.append(AngleType(60, 109.5, chain.angle_types))
    chain.bonds.extend(Bond(*atoms[i : i + 2], chain.bond_types[0]) for i in range(3))
    chain.angles.extend(Angle(*atoms[i : i + 3], chain.angle_types[0]) for i in range(2))
    for i, term in enumerate(ROTOR_TERMS):
        chain.dihedral_types.append(DihedralType(*term, 1.2, 2, chain.dihedral_types))
        chain.dihedrals.append(Dihedral(*atoms, ignore_end=i > 0, type=chain.dihedral_types[-1]))
    chain.save("rotor.parm7", overwrite=True)
    start = write_xyz("rotor.xyz", "CCCC", ROTOR_SHAPE)
    return ["-i", start, "--parm", "rotor.parm7", "-b", "none", "-s", "[('torsion',1,2,3,4,180)]"]


def rotor_energy(degrees):
    return sum(k * (1 + np.cos(np.radians(n * degrees - phase))) for k, n, phase in ROTOR_TERMS)


def rotor_barrier():
    """Of transition-state theory, from the cis well over one of its two sides."""
    angles = np.linspace(-90, 180, 2701)
    top = angles[np.argmax(np.where(angles > 0, rotor_energy(angles), 0))]
    basin = np.linspace(-top, top, 2001)
    population = np.trapezoid(np.exp(-rotor_energy(basin) / KT), np.radians(basin))
    # The torsion's inverse mass, from Wilson's vectors, with the angles at rest.
    arm, cosine = 1.5 * np.sin(np.radians(109.5)), np.cos(np.radians(109.5))
    inner = (1 - cosine) ** 2 + cosine**2 + 2 * (1 - cosine) * -cosine * np.cos(np.radians(top))
    wavelength = WAVELENGTH * np.sqrt((2 + 2 * inner) / arm**2 / 12.011)
    return rotor_energy(top) - KT * np.log(wavelength / population)


def double_well():
    """Two argon atoms with wells at 1.4 and 2.6 Å, and 6 kcal/mol between them."""
    Path("well.py").write_text(DOUBLE_WELL)
    start = write_xyz("well.xyz", ["Ar", "Ar"], [(0, 0, 0), (1.4, 0, 0)])
    return ["-i", start, "-q", 0, "--calc-file", "well.py", "-s", "[('distances',1,1,2,2.6)]"]


def two_steps():
    """The same atoms, with stationary points at 0, 5, -10, 3 and -14 kcal/mol, 0.5 Å apart."""
    words = double_well()
    Path("well.py").write_text(TWO_STEPS)
    return [*words[:-1], "[('distances',1,1,2,3.4)]"]


def double_well_energies():
    """The barrier and the reaction's free energy, with the Jacobian r² of a distance."""
    r = np.linspace(0.8, 3.4, 5201)
    density = r**2 * np.exp(-6 * (((r - 2) / 0.6) ** 2 - 1) ** 2 / KT)
    top = np.argmin(np.where(abs(r - 2) < 0.5, density, np.inf))
    near, far = np.trapezoid(density[:top], r[:top]), np.trapezoid(density[top:], r[top:])
    wavelength = WAVELENGTH / np.sqrt(39.948 / 2)
    return -KT * np.log(density[top] * wavelength / near), -KT * np.log(far / near)
