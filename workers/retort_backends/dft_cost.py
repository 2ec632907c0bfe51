"""Roughly what a density-fitted gradient takes on this CPU, without computing one."""

import time
from typing import Any

import numpy as np
from pyscf import df, lib
from pyscf.dft import libxc
from pyscf.scf.dispersion import parse_dft

# In the time of one operation of a matrix product. They come from profiles of chorismate.
PER_GRID_TERM = 70  # for each point and pair of functions
PER_FITTED_INTEGRAL = 8000
PER_EXCHANGE_TERM = 100  # for each of those and each occupied orbital
PER_NONLOCAL_TERM = 200  # for each pair of points


def operations_per_second() -> float:
    tall, square = np.ones((20000, 240)), np.ones((240, 240))
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        lib.dot(tall, square)
        seconds.append(time.perf_counter() - started)
    return 2 * tall.size * len(square) / min(seconds)


def count_points(grids: Any) -> int:
    atomic = grids.gen_atomic_grids(grids.mol, level=grids.level, prune=grids.prune)
    return sum(len(atomic[symbol][1]) for symbol in grids.mol.elements)


def gradient_seconds(method: Any) -> float:
    mol, xc = method.mol, parse_dft(method.xc)[0]
    n_spins = 2 if mol.spin else 1
    on_grid = PER_GRID_TERM * count_points(method.grids) * mol.nao**2 * n_spins
    on_grid *= 2 if libxc.is_meta_gga(xc) else 1
    if method.do_nlc():
        on_grid += PER_NONLOCAL_TERM * count_points(method.nlcgrids) ** 2
    n_integrals = mol.nao**2 * df.make_auxmol(mol, df.make_auxbasis(mol)).nao
    exchange = PER_EXCHANGE_TERM * mol.nelectron / 2 * n_spins if libxc.is_hybrid_xc(xc) else 0
    fitted = n_integrals * (PER_FITTED_INTEGRAL + exchange) * (2 if libxc.rsh_coeff(xc)[0] else 1)
    return float((on_grid + fitted) / operations_per_second())
