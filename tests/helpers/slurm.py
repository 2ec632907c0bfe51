"""A private Slurm of one node, on loopback, that belongs to the user who runs the tests."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support import PATIENCE, eventually

PATH = f"{os.environ['PATH']}:/usr/sbin:/usr/bin:/bin"
PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch"]
CONFIGURATION = """
ClusterName=retort
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=5
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
PartitionName=other Nodes=ALL
PartitionName=closed Nodes=ALL State=DOWN
"""


def is_installed():
    return all(shutil.which(program, path=PATH) for program in PROGRAMS)


def stays_on_loopback():
    """Slurm's daemons listen at the address of the host's name, and can be told no other."""
    with contextlib.suppress(OSError):
        return socket.gethostbyname(socket.gethostname()).startswith("127.")
    return False


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [s.getsockname()[1] for s in sockets]
    for s in sockets:
        s.close()
    return ports


class Slurm:
    def __init__(self):
        # Not under pytest's directory: a socket's path must be short, and munge wants it public.
        self.home = home = Path(tempfile.mkdtemp(prefix="slurm-"))
        home.chmod(0o755)
        for name in ("state", "spool"):
            (home / name).mkdir()
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        self.node = socket.gethostname().split(".")[0]
        facts = {"host": self.node, "user": getpass.getuser(), "home": home, "ports": free_ports(2)}
        (home / "slurm.conf").write_text(CONFIGURATION.format(**facts))
        self.env = {"SLURM_CONF": str(home / "slurm.conf"), "PATH": PATH}
        self.daemons = []

    def start(self):
        places = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        words = [f"--{option}={self.home}/munge.{name}" for option, name in places.items()]
        self.start_daemon("munged", "--foreground", "--force", *words)
        eventually((self.home / "munge.socket").exists)
        self.start_daemon("slurmctld", "-D")
        self.start_daemon("slurmd", "-D", "-N", self.node)
        eventually(self.is_ready)

    def start_daemon(self, *command):
        with (self.home / "log").open("a") as log:
            self.daemons.append(subprocess.Popen(command, env=self.env, stdout=log, stderr=log))

    def is_ready(self):
        assert all(d.poll() is None for d in self.daemons), (self.home / "log").read_text()
        return self.run("sinfo", "-h", "-p", "main", "-o", "%t", check=False) in ("idle", "mix")

    def run(self, *command, check=True):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def stop(self):
        if len(self.daemons) == 3 and all(d.poll() is None for d in self.daemons):
            self.run("scancel", "--user", getpass.getuser())
            eventually(lambda: not self.run("squeue", "-h"))
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(PATIENCE)
        shutil.rmtree(self.home)
