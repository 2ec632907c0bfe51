"""The choice of the force field's kernel."""

from pathlib import Path

import numpy as np
import pytest
from support import mlmm, refusal, summary_of

NEEDS = {"avx512": {"avx512f", "avx2", "fma"}, "avx2": {"avx2", "fma"}, "portable": set()}


@pytest.mark.parametrize("kernel", NEEDS)
def test_a_kernel_is_used_if_the_processor_can_run_it(peptide, kernel, monkeypatch):
    monkeypatch.setenv("RETORT_KERNEL", "")
    usual = summary_of("sp", *peptide.args, out="usual")
    monkeypatch.setenv("RETORT_KERNEL", kernel)
    if not NEEDS[kernel] <= set(Path("/proc/cpuinfo").read_text().split()):
        assert "this processor lacks" in refusal("sp", *peptide.args, code=2)
        return
    assert f"Kernels: {kernel}\n" in mlmm("sp", *peptide.args, "-v", 3).stdout
    chosen = summary_of("sp", *peptide.args)
    assert chosen["energy_au"] == pytest.approx(usual["energy_au"], abs=1e-9)
    assert np.load("out/forces.npy") == pytest.approx(np.load("usual/forces.npy"), abs=1e-8)


def test_an_unknown_kernel_is_refused(water, monkeypatch):
    monkeypatch.setenv("RETORT_KERNEL", "sse")
    line = refusal("sp", "-i", water, "-q", 0, code=2)
    assert "RETORT_KERNEL is 'sse'" in line and line.endswith("portable")
