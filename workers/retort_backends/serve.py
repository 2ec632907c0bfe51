"""The loop: the first request opens a backend, and each later one names a method of it."""

import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from .wire import NOTHING, VERSION, Array, Header, Refusal, Wire

DESCRIPTOR = 3
BACKENDS = {
    "aimnet2": "aimnet2.Aimnet2",
    "mace": "mace.Mace",
    "orb": "orb.Orb",
    "uma": "uma.Uma",
    "custom": "calc_file.CalcFile",
    "openmm": "openmm_engine.OpenMM",
    "dft": "dft.Dft",
}
LOGIN = (
    "accept the model's licence on the Hugging Face Hub and set HF_TOKEN, "
    "or give a local file with --backend-model"
)


def causes(problem: BaseException | None) -> Iterator[BaseException]:
    while problem:
        yield problem
        problem = problem.__cause__ or problem.__context__


def words_of(problem: BaseException) -> str:
    return f"{type(problem).__name__}: {' '.join(str(problem).split())[:400]}"


def is_denied(problem: BaseException) -> bool:
    status = getattr(getattr(problem, "response", None), "status_code", None)
    return type(problem).__module__.startswith("huggingface_hub") and status in (401, 403)


def explain(problem: Exception, plan: Header, opening: bool) -> Refusal:
    if isinstance(problem, Refusal):
        return problem
    traceback.print_exc()
    if isinstance(problem, ImportError):
        message = f"{sys.executable} lacks a package ({words_of(problem)})"
        return Refusal(message, plan["setup_hint"], "system")
    details = "run with -v 3 to see the traceback"
    if not opening or "model" not in plan or plan["backend"] == "custom":
        return Refusal(f"it failed with {words_of(problem)}", details, "system")
    if any(map(is_denied, causes(problem))):
        return Refusal(f"the model {plan['model']} is gated, or closed to this user", LOGIN)
    return Refusal(
        f"cannot load the model {plan['model']} ({words_of(problem)})",
        f"check the name and the network, or give a local file with --backend-model; {details}",
    )


class Server:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.plan: Header = {}
        self.backend: Any = None

    def open(self, plan: Header) -> Header:
        self.plan = plan
        for key, encoded in plan.get("paths", {}).items():
            plan[key] = os.fsdecode(unquote_to_bytes(encoded))
        if plan["version"] != VERSION:
            raise Refusal(
                "the worker and mlmm are of different versions", "install Retort again", "system"
            )
        module, name = BACKENDS[plan["backend"]].split(".")
        kind = getattr(importlib.import_module(f".{module}", __package__), name)
        self.backend = kind(plan, self.wire)
        return dict(self.backend.describe())

    def answer(self, request: Header, numbers: Array) -> None:
        opening = self.backend is None
        try:
            if opening:
                self.wire.send(self.open(request), NOTHING)
            else:
                self.wire.send(*getattr(self.backend, f"do_{request['op']}")(request, numbers))
        except Exception as problem:
            refusal = explain(problem, self.plan, opening)
            self.wire.send({"error": str(refusal), "hint": refusal.hint, "kind": refusal.kind})


def main() -> None:
    # Ctrl-C reaches the whole process group, but mlmm decides when its worker ends. SIG_IGN would
    # be inherited by the programs that a calculator starts.
    signal.signal(signal.SIGINT, lambda *_: None)
    server = Server(Wire(DESCRIPTOR))
    while message := server.wire.receive():
        server.answer(*message)
    if close := getattr(server.backend, "close", None):
        close()
    else:
        os._exit(0)  # taking PyTorch apart in order takes a second, and keeps nothing
