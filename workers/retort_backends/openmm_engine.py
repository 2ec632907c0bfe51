"""MM(real) - MM(model) by OpenMM, from its own reading of the topology."""

import itertools
from xml.etree import ElementTree

import numpy as np
import openmm
from openmm import app, unit

from .wire import Array, Header, Refusal, Wire

NM_PER_BOHR = 0.0529177210903
KJ_PER_HARTREE = 627.5094740631 * 4.184
TERM_LISTS = ("Bonds", "Angles", "Torsions")
ATOM_KEYS = [f"{letter}{i}" for letter in "pab" for i in range(1, 5)]
# The CPU platform is missing because it has no double precision.
GPU_PLATFORMS = ("CUDA", "HIP")
UNREAD_FLAGS = {
    "LES_NTYP": "LES copies",
    "LENNARD_JONES_DVALUE": "12-6-4 terms between single atoms",
    "VIRTUAL_SITE_FRAMES": "listed frames of extra points",
}


def atoms_of(term: ElementTree.Element) -> frozenset[int]:
    return frozenset(int(term.attrib[key]) for key in ATOM_KEYS if key in term.attrib)


def is_of_model(atoms: frozenset[int], model: set[int], bonds: set[frozenset[int]]) -> bool:
    """Are they all QM, or is it an angle or a torsion whose MM atoms end it, at cut bonds?"""
    for outer in atoms - model:
        partners = [atom for atom in atoms if frozenset((atom, outer)) in bonds]
        if len(atoms) == 2 or len(partners) != 1 or partners[0] not in model:
            return False
    return True


def without_bonded_terms(
    system: openmm.System, plan: Header, bonds: set[frozenset[int]]
) -> openmm.System:
    """OpenMM cannot remove a term, but its XML lists those of every kind of force alike."""
    model = set(plan["omitted"])
    cuts = {frozenset((q1, m1)): (k, rest) for q1, m1, k, rest in plan["links"]}
    tree = ElementTree.fromstring(openmm.XmlSerializer.serialize(system))
    for force in tree.iterfind("Forces/Force"):
        wanted = plan["cmap"] or force.get("type") != "CMAPTorsionForce"
        for terms in (child for child in force if child.tag in TERM_LISTS):
            terms[:] = [t for t in terms if wanted and not is_of_model(atoms_of(t), model, bonds)]
    for bond in tree.iterfind("Forces/Force[@type='HarmonicBondForce']/Bonds/Bond"):
        if atoms_of(bond) in cuts:
            k, rest = cuts[atoms_of(bond)]
            bond.set("k", repr(2 * k * KJ_PER_HARTREE / NM_PER_BOHR**2))
            bond.set("d", repr(rest * NM_PER_BOHR))
    return openmm.XmlSerializer.deserialize(ElementTree.tostring(tree, encoding="unicode"))


def exclude_pairs(system: openmm.System, model: set[int]) -> None:
    pairs = set(itertools.combinations(sorted(model), 2))
    for force in system.getForces():
        if isinstance(force, openmm.NonbondedForce):
            for a, b in pairs:
                force.addException(a, b, 0, 1, 0, True)
        elif isinstance(force, openmm.CustomNonbondedForce):
            present = map(force.getExclusionParticles, range(force.getNumExclusions()))
            for a, b in pairs - {tuple(sorted(pair)) for pair in present}:
                force.addExclusion(a, b)


def misread_part(flags: dict[str, list[str]], system: openmm.System) -> str | None:
    """What OpenMM's reader passes over, or gets wrong, without a word."""
    for i in range(system.getNumParticles()):
        if not system.isVirtualSite(i):
            if system.getParticleMass(i) == 0 * unit.dalton:
                return "extra points outside water"
        elif isinstance(system.getVirtualSite(i), openmm.OutOfPlaneSite):
            return "five-point water"  # it puts the lone pairs on the hydrogens' side
    if any(float(period) < 0 for period in flags["DIHEDRAL_PERIODICITY"]):
        return "torsions written as a series"
    return next((name for flag, name in UNREAD_FLAGS.items() if flags.get(flag)), None)


def new_context(system: openmm.System) -> openmm.Context:
    platforms = map(openmm.Platform.getPlatform, range(openmm.Platform.getNumPlatforms()))
    name = next((p.getName() for p in platforms if p.getName() in GPU_PLATFORMS), "Reference")
    return openmm.Context(
        system,
        openmm.VerletIntegrator(0.001),
        openmm.Platform.getPlatformByName(name),
        {"Precision": "double"} if name in GPU_PLATFORMS else {},
    )


class OpenMM:
    def __init__(self, plan: Header, _: Wire) -> None:
        topology = app.AmberPrmtopFile(plan["topology"])
        topology._prmtop.getIfCap = lambda: 0  # it refuses a solvent cap, which Retort leaves out
        system = topology.createSystem(
            nonbondedMethod=app.NoCutoff, constraints=None, rigidWater=False, removeCMMotion=False
        )
        if part := misread_part(topology._prmtop._raw_data, system):
            message = f"{plan['topology']} has {part}, which OpenMM does not read as Amber does"
            raise Refusal(message, "leave out --mm-backend openmm", "usage")
        bonds = {frozenset((a.index, b.index)) for a, b in topology.topology.bonds()}
        system = without_bonded_terms(system, plan, bonds)
        exclude_pairs(system, set(plan["omitted"]))
        self.n_atoms = system.getNumParticles()
        self.extra_points = [i for i in range(self.n_atoms) if system.isVirtualSite(i)]
        self.context = new_context(system)

    def describe(self) -> Header:
        return {"precision": "fp64", "platform": self.context.getPlatform().getName()}

    def do_evaluate(self, _: Header, x: Array) -> tuple[Header, Array]:
        return {}, np.array([self.evaluate(one) for one in x.reshape(-1, self.n_atoms, 3)])

    def evaluate(self, x: Array) -> Array:
        self.context.setPositions(x * NM_PER_BOHR)
        self.context.computeVirtualSites()
        state = self.context.getState(getEnergy=True, getForces=True)
        forces = state.getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)
        forces[self.extra_points] = 0  # their waters have been given them already
        energy = state.getPotentialEnergy().value_in_unit_system(unit.md_unit_system)
        return np.append(energy, -NM_PER_BOHR * forces) / KJ_PER_HARTREE
