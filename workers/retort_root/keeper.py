"""The keeper: the server's own child, and the parent of whichever process is the worker.

A standby is forked by the worker, so it is an orphan when its turn comes. The keeper adopts it, and
so can tell the server how each worker died. It does that on descriptor 4, whose closing also
tells it that the server has gone, by whatever means; it then ends the whole process group.
"""

import contextlib
import ctypes
import json
import os
import signal
import threading
import time
from typing import NoReturn

from .black_box import BlackBox

CONTROL_FD = 3
KEEPER_FD = 4
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
GRACE_SECONDS = 2.0  # for the worker to close its files

_prctl = ctypes.CDLL(None).prctl


def signal_at_parents_death(number: int) -> None:
    _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(number))


def start_worker() -> BlackBox:
    """Returns only in the worker."""
    box = BlackBox()
    _prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    worker = os.fork()
    if worker:
        _keep(worker, box)
    os.close(KEEPER_FD)
    signal_at_parents_death(signal.SIGKILL)
    return box


def _end_all(box: BlackBox) -> NoReturn:
    box.files.take_back()
    os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _follow_server(box: BlackBox) -> None:
    with contextlib.suppress(OSError):
        os.read(KEEPER_FD, 1)
    time.sleep(GRACE_SECONDS)
    _end_all(box)


def _is_child(pid: int) -> bool:
    """Dead or alive, as long as it has not been waited for."""
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _keep(worker: int, box: BlackBox) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.close(CONTROL_FD)
    threading.Thread(target=_follow_server, args=[box], daemon=True).start()
    while True:
        pid, status = os.wait()
        if pid != worker:
            continue
        worker = box.standby
        goes_on = worker != 0 and _is_child(worker)
        if not goes_on:  # before the server is told
            box.files.take_back()
        code = os.waitstatus_to_exitcode(status)
        death = {
            "code": max(code, 0),
            "signal": max(-code, 0),
            "where": box.take_place_of_death(-code),
            "has_standby": goes_on,
        }
        with contextlib.suppress(OSError):
            os.write(KEEPER_FD, json.dumps(death).encode() + b"\n")
        if not goes_on:
            _end_all(box)
