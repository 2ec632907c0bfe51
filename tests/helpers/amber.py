"""Systems that tleap builds for the tests, and ways to change and compare them."""

import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import parmed
from support import atom_lines, mlmm, need, pdb_positions


def leap(commands, name="s"):
    """Runs commands that leave a unit `s`, and saves it in the present directory."""
    need(shutil.which("tleap"), "AmberTools")
    saving = f"saveamberparm s {name}.parm7 {name}.rst7\nsavepdb s {name}.pdb\nquit\n"
    Path("leap.in").write_text(f"{commands}\n{saving}")
    subprocess.run(["tleap", "-f", "leap.in"], check=True, capture_output=True)
    stem = Path(name).resolve()
    return SimpleNamespace(
        parm=stem.with_suffix(".parm7"),
        restart=stem.with_suffix(".rst7"),
        pdb=stem.with_suffix(".pdb"),
    )


def sequence(residues, name="s"):
    """An extended ff19SB peptide."""
    return leap(f"source leaprc.protein.ff19SB\ns = sequence {{{residues}}}", name)


def numbers(parm, residue):
    """Its atoms by name, from 1."""
    (found,) = [r for r in parmed.load_file(str(parm)).residues if r.name == residue]
    return {atom.name: atom.idx + 1 for atom in found}


def chlorinated(residues, force_field="ff19SB", water="tip3p"):
    """Commands that leave a peptide `m`, whose methionine has a chlorine for its SCH3 group."""
    n = residues.split().index("MET") + 1
    edits = [f"remove m.{n} m.{n}.{name}" for name in ("CE", "HE1", "HE2", "HE3")]
    edits += [f"set m.{n}.{name} type CT" for name in ("CB", "CG")]
    edits += [f"set m.{n}.SD element Cl", f"set m.{n}.SD type Cl"]
    edits += [f'impose m {{{n}}} {{{{"CA" "CB" "CG" "SD" 70}}}}']
    sources = f"source leaprc.protein.{force_field}\nsource leaprc.water.{water}\n"
    return f"{sources}m = sequence {{{residues}}}\n" + "\n".join(edits) + "\n"


def chloride_substitution(residues, force_field="ff19SB", shell=5, movable=3.5, water="tip3p"):
    """A chloride ion in water displaces that chlorine. Writes layered.pdb, and gives the other
    options of `all`."""
    parts = chlorinated(residues, force_field, water)
    dry = leap(parts + "s = copy m")
    atom = numbers(dry.parm, "MET")
    carbon, chlorine = pdb_positions(dry.pdb)[[atom["CG"] - 1, atom["SD"] - 1]]
    behind = " ".join(f"{v:.3f}" for v in carbon + 1.8 * (carbon - chlorine))
    ion = f"i = copy Cl-\nset i.1.1 position {{{behind}}}\ns = combine {{m i}}\n"
    built = leap(parts + ion + f"solvateshell s {water.upper()}BOX {shell}")
    (chloride,) = numbers(built.parm, "Cl-").values()
    region = f"{atom['CB']}-{atom['SD']},{chloride}"
    mlmm("define-layer", "-i", built.pdb, "-o", "layered.pdb", "--model-indices", region,
         "--radius-freeze", movable)  # fmt: skip
    scan = f"[({atom['CG']},{chloride},1.8),({atom['CG']},{atom['SD']},3.2)]"
    return ["--parm", built.parm, "-q", -1, "-s", scan, "--max-nodes", 6]


def utility(*words, code=0):
    """The summary of a subcommand that has no output directory."""
    mlmm(*words, code=code, env={"MLMM_SUMMARY_FILE": "utility.json"})
    return json.loads(Path("utility.json").read_text())


def stripped(path):
    """The atom lines of a file that tleap wrote, without the hydrogens."""
    return [line for line in atom_lines(path) if not line[12:16].strip().startswith("H")]


def hetero(residue, number, atoms):
    """Lines for (name, x, y, z) in chain L, whose elements are the letters of their names."""
    return [
        f"HETATM    1 {name:>4} {residue:>3} L{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00"
        f"{name.rstrip('+0123456789'):>12}"
        for name, x, y, z in atoms
    ]


def moved(line, move):
    position = move([float(line[i : i + 8]) for i in (30, 38, 46)])
    return line[:30] + "".join(f"{value:8.3f}" for value in position) + line[54:]


def terms_of(path):
    """Every parameter of a topology by atom, as ParmEd reads it."""
    topology = parmed.load_file(str(path))

    def listed(terms, count, *fields):
        atoms = [tuple(getattr(t, f"atom{i + 1}").idx for i in range(count)) for t in terms]
        return sorted(
            (min(a, a[::-1]), *(round(getattr(t.type, field), 3) for field in fields))
            for a, t in zip(atoms, terms, strict=True)
        )

    return (
        [
            (a.name, round(a.charge, 4), round(a.rmin, 4), round(a.epsilon, 4))
            for a in topology.atoms
        ],
        listed(topology.bonds, 2, "k", "req"),
        listed(topology.angles, 3, "k", "theteq"),
        listed(topology.dihedrals, 4, "phi_k", "per", "phase", "scee"),
        [list(term.type.grid) for term in topology.cmaps],
    )
