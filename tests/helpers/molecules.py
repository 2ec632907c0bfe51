"""Small reactions, as rough geometries in Å, and readers for what the searches write."""

import json
from pathlib import Path

import numpy as np
from support import summary_of, write_xyz

SHAPES = {
    "hcn": ("CNH", [(0, 0, 0), (1.14, 0, 0), (-1.06, 0, 0)]),
    "hnc": ("CNH", [(0, 0, 0), (1.16, 0, 0), (2.16, 0, 0)]),
    "hcn_top": ("CNH", [(0, 0, 0), (1.2, 0, 0), (0.35, 1.15, 0)]),
    "ammonia": ("NHHH", [(0, 0, 0.38), (0.94, 0, 0), (-0.47, 0.814, 0), (-0.47, -0.814, 0)]),
    "flat_ammonia": ("NHHH", [(0, 0, 0), (1, 0, 0), (-0.5, 0.866025, 0), (-0.5, -0.866025, 0)]),
    "straight_water": ("OHH", [(0, 0, 0), (0.93, 0, 0), (-0.93, 0, 0)]),
    "formaldehyde": ("COHH", [(0, 0, 0), (1.2, 0, 0), (-0.59, 0.93, 0), (-0.59, -0.93, 0)]),
    "hydroxymethylene": ("COHH", [(0, 0, 0), (1.3, 0, 0), (1.62, 0.92, 0), (-0.25, -1.08, 0)]),
    "cis_hydroxymethylene": ("COHH", [(0, 0, 0), (1.3, 0, 0), (1.7, -0.9, 0), (-0.3, -1.08, 0)]),
    "monoxide_and_hydrogen": ("COHH", [(0, 0, 0), (1.13, 0, 0), (0.9, -2.9, 0), (0.15, -2.9, 0)]),
    "cyanamide": (
        "NCNHH",
        [(0, 0, 0), (1.34, 0, 0), (2.5, 0, 0), (-0.5, 0.86, 0.1), (-0.5, -0.86, 0.1)],
    ),
    "turned_cyanamide": (
        "NCNHH",
        [(0, 0, 0), (1.34, 0, 0), (2.5, 0, 0), (3, 0.86, 0.1), (3, -0.86, 0.1)],
    ),
}
# GFN2-xTB: the saddle between HCN and HNC, and its imaginary frequency.
HCN_SADDLE, HCN_WAVENUMBER = -5.3873735, -1426


def molecule(name):
    return write_xyz(f"{name}.xyz", *SHAPES[name])


def relaxed(name, command="opt"):
    summary = summary_of(command, "-i", molecule(name), "-q", 0, "--thresh", "gau_tight", out=name)
    assert summary["status"] == "converged"
    return f"{name}/final_geometry.xyz"


def frames_of(path):
    """The positions of each frame, and the comment lines."""
    lines = Path(path).read_text().splitlines()
    size = int(lines[0]) + 2
    blocks = [lines[i : i + size] for i in range(0, len(lines), size)]
    positions = [[[float(v) for v in line.split()[1:4]] for line in b[2:]] for b in blocks]
    return np.array(positions), [b[1] for b in blocks]


def energies_of(path):
    return np.array([float(comment) for comment in frames_of(path)[1]])


def symbols_of(path):
    lines = Path(path).read_text().splitlines()
    return [line.split()[0] for line in lines[2 : 2 + int(lines[0])]]


def read_json(*parts):
    return json.loads(Path(*parts).read_text())


def distance(positions, a, b):
    return np.linalg.norm(positions[..., a, :] - positions[..., b, :], axis=-1)
