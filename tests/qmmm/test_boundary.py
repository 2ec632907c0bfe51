"""A cut bond counts once, and the whole energy is what the manual defines."""

import numpy as np
import parmed
import pytest
from amber import leap
from backend_support import LINK_FRACTION, capped_serine, charges_about_serine, symbols_in
from oracles import openmm_reference, xtb_among, xtb_reference
from support import pdb_positions, summary_of, write_xyz, xyz_positions


def link_bond(length):
    """The Morse curve of the link atom's C-H bond in kcal/mol, by the cut bond's length in Å."""
    return 105 * (1 - np.exp(-np.sqrt(340 / 105) * (LINK_FRACTION * length - 1.09))) ** 2


def less_link_bond(k, rest, step=1e-4):
    below, at, above = link_bond(rest + np.array([-step, 0, step]))
    k -= (above - 2 * at + below) / (2 * step**2)
    return k, rest + (above - below) / (2 * step) / (2 * k)


def low_level_topology(peptide, method, embedded):
    """MM(real) - MM(model) as one topology, by the manual's rules and with ParmEd."""
    topology = parmed.load_file(str(peptide.parm))
    model, host = set(peptide.model), peptide.host

    def of_model(*atoms):
        indices = [atom.idx for atom in atoms]
        return set(indices) <= model | {host} and host not in indices[1:-1]

    for bond in topology.bonds:
        if of_model(bond.atom1, bond.atom2):
            term = bond.type.k, bond.type.req
            term = less_link_bond(*term) if method == "scaled" else term
            bond.type = parmed.BondType(*(term if topology[host] in bond else (0, 1)))
            topology.bond_types.append(bond.type)
    for angle in topology.angles:
        if of_model(angle.atom1, angle.atom2, angle.atom3):
            angle.type = parmed.AngleType(0, 0)
            topology.angle_types.append(angle.type)
    for torsion in topology.dihedrals:
        if of_model(torsion.atom1, torsion.atom2, torsion.atom3, torsion.atom4):
            old = torsion.type
            torsion.type = parmed.DihedralType(0, old.per, old.phase, old.scee, old.scnb)
            topology.dihedral_types.append(torsion.type)
            torsion.ignore_end |= {torsion.atom1.idx, torsion.atom4.idx} <= model
    for atom in model if embedded else ():
        topology[atom].charge = 0
    for types in topology.bond_types, topology.angle_types, topology.dihedral_types:
        types.claim()
    topology.save("low.parm7", overwrite=True)
    return "low.parm7"


@pytest.mark.parametrize("method", ["scaled", "fixed"])
@pytest.mark.parametrize("embedded", [True, False])
def test_openmm_and_the_xtb_program_give_the_total_energy(peptide, method, embedded):
    """No two atoms of the side chain are more than three bonds apart, so it has no plain pairs."""
    x = pdb_positions(peptide.pdb)
    x += np.random.default_rng(3).normal(0, 0.04, x.shape)
    low = openmm_reference(low_level_topology(peptide, method, embedded), x)[0]
    capped = capped_serine(peptide, x, method)
    charges = charges_about_serine(peptide, np.inf, x)
    high = xtb_among(charges, *capped, "2") if embedded else xtb_reference(*capped)
    moved = write_xyz("moved.xyz", symbols_in(peptide.parm), x)
    words = [*peptide.args, "-i", moved, "--ref-pdb", peptide.pdb, "--link-atom-method", method]
    summary = summary_of("sp", *words, *([] if embedded else ["--no-embedcharge"]))
    assert summary["energy_au"] == pytest.approx(low + high, abs=1e-6)
    terms = summary["energy_terms"]
    assert terms["real_mm"] == pytest.approx(openmm_reference(peptide.parm, x)[0], abs=1e-7)
    assert summary["embedding"] == ("electrostatic" if embedded else "mechanical")


def length_and_stiffness(built, region, group, ends, *words):
    """In Å, and in hartree/bohr² for a shift of the whole group along the bond."""
    words = ["--parm", built.parm, "-q", 0, "--model-indices", region, *words]
    summary_of("opt", "-i", built.pdb, *words, out="opt")
    summary_of("sp", "-i", "opt/final_geometry.xyz", *words, "--hess")
    x = xyz_positions("opt/final_geometry.xyz")
    bond = x[ends[1]] - x[ends[0]]
    shift = np.zeros_like(x)
    shift[group] = bond / np.linalg.norm(bond)
    return np.linalg.norm(bond), shift.ravel() @ np.load("out/hessian.npy") @ shift.ravel()


@pytest.mark.parametrize("residue", ["ALA", pytest.param("SER", marks=pytest.mark.once)])
def test_a_cut_bond_is_as_long_and_as_stiff_as_one_that_is_not_cut(residue):
    built = leap(f"source leaprc.protein.ff19SB\ns = sequence {{ACE {residue} NME}}")
    topology = parmed.load_file(str(built.parm))
    atoms = {atom.name: atom.idx for atom in topology.residues[1]}
    bond = slice(atoms["CB"], atoms["C"]), (atoms["CB"], atoms["CA"])
    whole = length_and_stiffness(built, f"1-{len(topology.atoms)}", *bond)
    side_chain = f"{atoms['CB'] + 1}-{atoms['C']}"
    for method in "scaled", "fixed":
        cut = length_and_stiffness(built, side_chain, *bond, "--link-atom-method", method)
        assert cut[0] == pytest.approx(whole[0], abs=0.012)
        assert cut[1] == pytest.approx(whole[1], rel=0.1)
