"""Files as people save them, and files that are wrong."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from scipy.io import netcdf_file
from support import (
    BIN,
    atom_lines,
    b_factors,
    mlmm,
    pdb_positions,
    refusal,
    summary_of,
    write_lines,
    write_xyz,
)

SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "lower": str.lower,
    "trimmed": lambda text: re.sub(r" +\n", "\n", text).rstrip(),
    "padded": lambda text: text.replace("\n", "     \n") + "\n\n",
}


def energy(*words):
    return summary_of("sp", *words)["energy_au"]


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(peptide, water, way):
    def saved(path):
        copy = Path("saved" + path.suffix.upper())
        copy.write_bytes(SAVED[way](path.read_text()).encode())
        return copy

    assert energy("-i", saved(water), "-q", 0) == energy("-i", water, "-q", 0)
    assert energy("-i", saved(peptide.pdb), "--parm", saved(peptide.parm), "-q", 0) == energy(
        *peptide.args
    )
    from_restart = [
        energy(*peptide.args, "--ref-pdb", peptide.pdb, "-i", r)
        for r in (peptide.restart, saved(peptide.restart))
    ]
    assert from_restart[0] == from_restart[1]


def test_the_topology_supplies_elements_and_links(peptide):
    write_lines("bare.pdb", [line[:66] for line in atom_lines(peptide.pdb)])
    assert energy(*peptide.args, "-i", "bare.pdb") == energy(*peptide.args)
    without_numbers = re.sub(
        r"%FLAG ATOMIC_NUMBER.*?(?=%FLAG)", "", peptide.parm.read_text(), flags=re.S
    )
    assert energy(*peptide.args, "--parm", write_lines("old.parm7", [without_numbers])) == energy(
        *peptide.args
    )


def test_a_restart_with_touching_fields_velocities_and_a_box(peptide):
    values = [f"{v:12.7f}" for v in (pdb_positions(peptide.pdb) - 200).ravel()]
    rows = ["".join(values[i : i + 6]) for i in range(0, len(values), 6)]
    write_lines(
        "far.rst7", ["", f"{len(values) // 3:6d}  0.1000000E+02", *rows, *rows, "  50.0000000" * 6]
    )
    assert " " not in rows[0]
    assert energy(
        *peptide.args, "-i", "far.rst7", "--model-indices", peptide.indices
    ) == pytest.approx(energy(*peptide.args), abs=1e-8)


@pytest.mark.parametrize(
    ("name", "residue", "symbol"),
    [
        ("HG2", "ARG", "H"),
        ("CA", "CA", "Ca"),
        ("NA", "HEM", "N"),
        ("NA", "NA", "Na"),
        ("CL1", "LIG", "Cl"),
        ("FE", "HEM", "Fe"),
        ("SE", "MSE", "Se"),
        ("1HB", "ALA", "H"),
    ],
)
def test_elements_from_names(name, residue, symbol):
    write_lines("a.pdb", [f"HETATM    1 {name:<4} {residue:>3} A   1       0.000   0.000   0.000"])
    summary_of("opt", "-i", "a.pdb", "-q", 0, "-m", 1, "--allow-charge-mult-mismatch")
    assert Path("out/final_geometry.xyz").read_text().splitlines()[2].split()[0] == symbol


@pytest.mark.parametrize("columns", [80, 66])
@pytest.mark.parametrize(
    ("a", "b"),
    [(6, 8), (8, 10), (8, 19), (11, 12)],
    ids=["elements", "carbons", "two CAs", "hydrogens"],
)
def test_swapped_atoms_are_refused(peptide, a, b, columns):
    lines = [line[:columns] for line in atom_lines(peptide.pdb)]
    lines[a], lines[b] = lines[b], lines[a]
    assert f"atom {a + 1} (" in refusal(
        "sp", *peptide.args, "-i", write_lines("swapped.pdb", lines)
    )


def test_atoms_that_are_missing_renamed_or_on_one_spot(peptide):
    lines = atom_lines(peptide.pdb)
    assert "first mismatch is atom 8 " in refusal(
        "sp", *peptide.args, "-i", write_lines("x.pdb", lines[:7] + lines[8:])
    )
    write_lines("x.pdb", [line.replace(" O   WAT", " OW  HOH") for line in lines])
    assert "other names" in summary_of("sp", *peptide.args, "-i", "x.pdb")["warnings"][0]
    write_lines("x.pdb", [*lines[:-1], lines[-1][:30] + lines[0][30:54] + lines[-1][54:]])
    assert re.search(
        f"atom 1 .* and atom {len(lines)} .* same spot", refusal("sp", *peptide.args, "-i", "x.pdb")
    )


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("a.xyz", "", "line 1"),
        ("a.xyz", "2000000000\n\nH 0 0 0\n", "too short"),
        ("a.xyz", "1\n\nH 0 0 0,5\n", "line 3"),
        ("a.xyz", "1\n\nH 0 0 nan\n", "line 3"),
        ("a.xyz", "1\n\nQq 0 0 0\n", "Qq"),
        ("a.xyz", "1\n\nH 0 0 0\nH 0 0 1\n", "line 4"),
        ("a.xyz", "2\nH 0.000 0.000 0.000\nH 0.000 0.000 1.000\n", "1 of 2"),
        ("a.xyz", "1\n\nRa 0 0 0\n", "no parameters for Ra"),
        ("a.pdb", "REMARK\n", "no ATOM"),
        ("a.pdb", "ATOM      1  N   GLY     1      47.159  49.266  36.0", "line 1"),
        ("a.pdb", "\nATOM      1  N   GLY     1      47,159  49.266  36.020", "line 2"),
        ("a.pdb", "\n\ufeffATOM      1  N   GLY     1      47.159  49.266  36.020", "column 1"),
        ("a.rst7", "CDF\2\0\0", "NetCDF"),
        ("a.rst7", "t\0i\0t\0", "binary"),
        ("a.cif", "data_x\nloop_\n_atom_site.Cartn_x\n_atom_site.Cartn_y\n1 2 3\n", "line 2"),
        ("a.cif", "data_x\n_cell_length_a 3\n", "_atom_site"),
        ("a.rst7", "title\n 999999\n", "too short"),
    ],
)
def test_bad_structures(name, text, named):
    Path(name).write_text(text)
    assert named in refusal("sp", "-i", name, "-q", 0)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda t: t[: len(t) // 2], "section"),
        (lambda t: t.replace("%FLAG", "FLAG"), "pre-Amber-7"),
        (lambda t: re.sub(r"(POINTERS.*\n.*\n).{8}", r"\g<1> 4999999", t), "4999999 are expected"),
        (lambda t: t + "%FLAG CTITLE\n%FORMAT(a80)\n\n", "CHAMBER"),
        (lambda t: t + "%FLAG LENNARD_JONES_CCOEF\n%FORMAT(5E16.8)\n  1.00000000E+00\n", "CCOEF"),
        (lambda t: re.sub(r"(HBOND_ACOEF.*\n.*\n).*", r"\g<1>  1.00000000E+00", t), "10-12"),
    ],
)
def test_bad_topologies(peptide, change, named):
    Path("bad.parm7").write_text(change(peptide.parm.read_text()))
    line = refusal("sp", *peptide.args, "--parm", "bad.parm7")
    assert named in line and "bad.parm7" in line


@pytest.mark.once  # the sanitizers reserve terabytes
def test_absurd_headers_are_refused_within_a_gigabyte(peptide):
    def capped(*words):
        return subprocess.run(
            [shutil.which("prlimit"), f"--as={2**30}", BIN / "mlmm", "sp", "-q", "0", *words],
            env={"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        ).stderr

    for count in (4999999, 2000000000):
        assert "too short" in capped("-i", write_lines("a.xyz", [str(count), "", "H 0 0 0"]))
        assert "too short" in capped("-i", write_lines("a.rst7", ["", str(count)]))
        with netcdf_file("a.nc", "w") as file:
            file.createDimension("atom", 77)
            file.createDimension("spatial", 3)
            file.createVariable("coordinates", "f", ("atom", "spatial"))[:] = 0
        header = (
            Path("a.nc").read_bytes().replace(b"atom\0\0\0M", b"atom" + count.to_bytes(4, "big"))
        )
        Path("a.nc").write_bytes(header)
        assert "Error: a.nc: " in capped("-i", "a.nc")
    for field in range(20):
        huge = re.sub(
            rf"(POINTERS.*\n.*\n(\n?.{{8}}){{{field}}}\n?).{{8}}",
            r"\g<1>99999999",
            peptide.parm.read_text(),
        )
        said = capped("-i", peptide.pdb, "--dry-run", "--parm", write_lines("a.parm7", [huge]))
        assert not said or said.startswith("Error: a.parm7, section")  # some counts are not used


@pytest.mark.parametrize("victim", ["parm", "pdb", "restart"])
def test_damaged_files_never_crash_the_readers(peptide, victim):
    rng, source = random.Random(victim), getattr(peptide, victim)
    damaged = "damaged" + source.suffix
    for _ in range(15):
        data = bytearray(source.read_bytes())
        for _ in range(rng.randrange(1, 4)):
            at, junk = (
                rng.randrange(len(data)),
                rng.choice([b"9", b"-", b"99999999", b"\n", b"%", b"\xff", b" "]),
            )
            data[at : at + len(junk)] = junk
        Path(damaged).write_bytes(data)
        words = [
            *peptide.args,
            "--model-indices",
            peptide.indices,
            "--parm" if victim == "parm" else "-i",
            damaged,
            "--dry-run",
        ]
        done = subprocess.run(
            [BIN / "mlmm", "sp", *map(str, words)], capture_output=True, check=False
        )
        assert done.returncode == 0 or done.stderr.splitlines()[-1].startswith(b"Error: "), (
            done.stderr
        )


def test_electrons_must_fit(water, peptide):
    assert "9 electrons" in refusal("sp", "-i", water, "-q", 1)
    assert "multiplicity 2" in refusal("sp", *peptide.args, "-m", 2)
    assert "cannot hold" in refusal("sp", "-i", water, "-q", -8)
    assert "not given" in refusal("sp", "-i", water, code=2)
    assert summary_of("sp", "-i", water, "-q", 1, "--allow-charge-mult-mismatch")["spin"] == 2
    assert "topology's charges" in summary_of("sp", *peptide.args, "-q", 2)["warnings"][0]


def test_charge_from_residues(peptide):
    lines = atom_lines(peptide.plain)
    aspartate = ",".join(
        str(i + 1)
        for i, s in enumerate(lines)
        if s[17:20] == "ASP" and s[13:15] in ("CB", "HB", "CG", "OD")
    )
    assert (
        summary_of(
            "sp",
            "-i",
            peptide.plain,
            "--parm",
            peptide.parm,
            "--model-indices",
            aspartate,
            "-l",
            "XYZ:3",
        )["charge"]
        == -1
    )
    write_lines(
        "ions.pdb",
        [
            f"HETATM    1  {name:<3} {residue} A   {n}    {x:8.3f}   0.000   0.000"
            for name, residue, n, x in [
                ("O", "HYD", 1, 0),
                ("H", "HYD", 1, 1),
                ("MG", " MG", 2, -2),
            ]
        ],
    )
    assert [
        summary_of("sp", "-i", "ions.pdb", "-l", text)["charge"] for text in ("-1", "hyd=-1, MG:5")
    ] == [1, 1]


def test_layers(peptide):
    def layers(*words):
        summary_of("opt", *peptide.args, "--max-cycles", 1, *words, code=4)
        return list(b_factors("out/final_geometry.pdb"))

    given = list(b_factors(peptide.pdb))
    n = len(given)
    assert layers("--model-indices", f"{n - 2}-{n}") == [b or 10 for b in given[:-3]] + [0] * 3
    assert layers("--model-indices", peptide.indices, "--no-detect-layer") == [
        min(b, 10) for b in given
    ]
    assert layers("--movable-cutoff", 1.6) == [
        10 if i == peptide.host else b and 20 for i, b in enumerate(given)
    ]
    write_lines(
        "c.yaml", ["calc:", "  movable_mm_atoms: [1, 2]", "  link_mlmm: [['CB SER 2', 'CA SER 2']]"]
    )
    assert layers("--config", "c.yaml") == [10, 10] + [b and 20 for b in given[2:]]
    write_lines("c.yaml", ["calc: {link_mlmm: [['CB SER 2', 'N SER 2']]}"])
    assert "cut bonds" in refusal("sp", *peptide.args, "--config", "c.yaml", code=2)
    assert "no QM region" in refusal("sp", *peptide.args, "-i", peptide.plain, code=2)
    assert "no topology" in refusal("sp", "-i", peptide.pdb, "-q", 0, code=2)


@pytest.mark.parametrize(
    ("symbols", "charge", "allowed"),
    [
        (["Fe"], 2, "1, 3 or 5"),
        (["Fe"], 3, "2, 4 or 6"),
        (["Cu"], 1, "1 or 3"),
        (["Mo"], 4, "1, 3 or 5"),
        (["Gd"], 3, "2, 4, 6 or 8"),
        (["Fe"] * 4, 10, "1, 3, ... or 21"),
    ],
)
def test_no_spin_is_assumed_for_an_open_shell(symbols, charge, allowed):
    path = write_xyz("metal.xyz", symbols, [(3 * i, 0, 0) for i in range(len(symbols))])
    words = ["-i", path, "-q", charge, "--dry-run"]
    line = refusal("sp", *words, code=2)
    assert f"atom 1 ({symbols[0]})" in line and line.endswith(f"allow {allowed}")
    mlmm("sp", *words, "-m", allowed[0])
    mlmm("sp", *words, "--config", write_lines("c.yaml", [f"calc: {{model_mult: {allowed[0]}}}"]))


@pytest.mark.parametrize(("symbol", "charge"), [("Zn", 2), ("Mg", 2), ("La", 3), ("Ag", 1)])
def test_a_closed_shell_needs_no_multiplicity(symbol, charge):
    path = write_xyz("ion.xyz", [symbol], [(0, 0, 0)])
    assert "multiplicity 1" in mlmm("sp", "-i", path, "-q", charge, "--dry-run").stdout
