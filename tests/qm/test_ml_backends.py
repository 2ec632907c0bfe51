"""The adapters, each against its real package. `make test-backends` installs those."""

import numpy as np
import pytest
from backend_support import make_model
from support import summary_of, write_xyz

pytestmark = pytest.mark.once
FORMALDEHYDE = "COHH", [(0, 0, 0), (1.25, 0.05, 0), (-0.55, 0.95, 0.1), (-0.5, -0.9, 0.15)]


@pytest.mark.parametrize(
    ("backend", "charge", "multiplicity", "precision", "noise"),
    [
        ("aimnet2", -2, 1, "fp32", 2e-6),
        ("mace", 1, 2, "fp64", 1e-8),
        ("orb", 1, 2, "fp64", 1e-8),
        ("uma", 1, 2, "fp64", 1e-8),
    ],
)
def test_it_equals_the_packages_own_calculator(
    backend, charge, multiplicity, precision, noise, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # compile PyTorch only once
    xyz = write_xyz("m.xyz", *FORMALDEHYDE)
    model, found = make_model(backend, xyz, charge, multiplicity)
    words = ["-i", xyz, "-q", charge, "-m", multiplicity, "-b", backend, "--backend-model", model]
    summary = summary_of("sp", *words, "--hess", "--hessian-calc-mode", "Analytical")
    energy, *gradient = found["calculator"][0]
    assert summary["energy_au"] == pytest.approx(energy, abs=noise)
    assert -np.load("out/forces.npy").ravel() == pytest.approx(gradient, abs=noise)
    assert np.abs(np.subtract(found["batch"], found["calculator"])).max() < noise
    curvature = np.load("out/hessian.npy") @ found["direction"]
    assert curvature == pytest.approx(found["curvature"], abs=1e-5 + 200 * noise)
    assert np.abs(curvature).max() > 5e-3
    assert (summary["n_gradient_calls"], summary["warnings"]) == (2, [])
    assert (summary["backend"], summary["mlip_precision"]) == (backend, precision)
    assert (summary["mlip_model"], summary["level"]) == (str(model), model.name)
    for refusal, named in zip(
        found["refusals"], ["on U", "charge 200", "multiplicity 13"], strict=True
    ):
        assert named in refusal
    if found["published"]:
        assert energy == pytest.approx(found["published"], abs=2e-5)
    if backend == "uma":
        assert "uma-s-1p2p1 is gated" in found["gated"]
