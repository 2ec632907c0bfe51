"""Orb's molecular models, through the `orb-models` package."""

from typing import Any

import torch
from orb_models.forcefield.pretrained import ORB_PRETRAINED_MODELS

from .torch_model import (
    OMOL_CHARGES,
    OMOL_ELEMENTS,
    OMOL_MULTIPLICITIES,
    TorchModel,
    hessian_of,
    to_array,
)
from .wire import Array, Header, Refusal

# The others know no charge or spin, or give forces that are not the gradient of their energy.
MODELS = ("orbmol-v2", "orb-v3-conservative-omol", "orbmol-v1-conservative")


def architecture_of(path: str) -> str:
    """The package loads a checkpoint into a named model. Only orbmol-v2 has latent charges."""
    weights = torch.load(path, map_location="meta", weights_only=True)
    return (
        MODELS[0] if any(key.startswith("heads.latent_charges") for key in weights) else MODELS[1]
    )


class Orb(TorchModel):
    package = "orb-models"
    atoms_per_batch = 150
    has_hessian = True  # orbmol-v2's Coulomb forces leave PyTorch's graph only in a periodic cell

    def load(self, plan: Header) -> None:
        name = architecture_of(self.name) if self.is_file else self.name.lower().replace("_", "-")
        if name not in MODELS:
            raise Refusal(
                f"{self.name} is neither a file nor a conservative molecular model",
                f"give --backend-model {', '.join(MODELS)} or a file",
            )
        self.check_elements(OMOL_ELEMENTS)
        self.check_electrons(OMOL_CHARGES, OMOL_MULTIPLICITIES)
        self.network, self.adapter = ORB_PRETRAINED_MODELS[name](
            **({"weights_path": self.name} if self.is_file else {}),
            device=self.device,
            precision="float64" if self.choose_dtype() == "float64" else "float32-highest",
            compile=False,
        )

    def graphs_at(self, positions: Array) -> Any:
        graphs = [
            self.adapter.from_ase_atoms(self.atoms_at(x), device=self.device) for x in positions
        ]
        return self.adapter.batch(graphs).to(self.device)

    def predict(self, positions: Array) -> tuple[Array, Array]:
        results = self.network.predict(self.graphs_at(positions))
        return to_array(results["energy"]), to_array(results[self.network.grad_forces_name])

    def hessian(self, positions: Array) -> Array:
        graph = self.graphs_at(positions[None])
        # Set on the outermost module alone, this only keeps the graph of the forces.
        self.network.training = True
        forces = self.network(graph)[self.network.grad_forces_name]
        self.network.training = False
        return hessian_of(forces, graph.node_features["positions"])
