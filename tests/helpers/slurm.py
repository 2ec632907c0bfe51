"""Private Slurm clusters of one node, on loopback, that belong to the user who runs the tests."""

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
ClusterName={name}
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={munge},cred_expire=5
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
ACCOUNTED = """
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={munge}
"""
ACCOUNTS = """
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={port}
CommunicationParameters=NoInAddrAny
SlurmUser={user}
AuthInfo=socket={munge}
PidFile={home}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
"""


def is_installed(*more):
    return all(shutil.which(program, path=PATH) for program in [*PROGRAMS, *more])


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


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Daemons:
    def __init__(self):
        # Not under pytest's directory: a socket's path must be short, and munge wants it public.
        self.home = Path(tempfile.mkdtemp(prefix="slurm-"))
        self.home.chmod(0o755)
        self.munge = self.home / "munge.socket"
        self.env = {"SLURM_CONF": str(self.home / "slurm.conf"), "PATH": PATH}
        self.daemons = []

    def start_daemon(self, *command):
        with (self.home / "log").open("a") as log:
            self.daemons.append(subprocess.Popen(command, env=self.env, stdout=log, stderr=log))

    def wait_for(self, condition):
        def look():
            assert all(d.poll() is None for d in self.daemons), (self.home / "log").read_text()
            return condition()

        eventually(look)

    def start_munge(self):
        (self.home / "munge.key").touch(0o600)
        (self.home / "munge.key").write_bytes(os.urandom(128))
        places = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        words = [f"--{option}={self.home}/munge.{name}" for option, name in places.items()]
        self.start_daemon("munged", "--foreground", "--force", *words)
        self.wait_for(self.munge.exists)

    def run(self, *command, check=True):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(PATIENCE)
        shutil.rmtree(self.home)


class Accounts(Daemons):
    """slurmdbd with its database, through which clusters find each other."""

    def start(self):
        (port,) = free_ports(1)
        user = getpass.getuser()
        facts = {"port": port, "user": user, "home": self.home, "munge": self.munge}
        self.settings = ACCOUNTED.format(**facts)
        (self.home / "slurmdbd.conf").touch(0o600)
        (self.home / "slurmdbd.conf").write_text(ACCOUNTS.format(**facts))
        self.start_munge()
        data = self.home / "database"
        data.mkdir(0o700)
        self.env["MYSQL_UNIX_PORT"] = str(data / "socket")
        words = [
            "--no-defaults",
            f"--datadir={data}",
            f"--user={user}",
            "--innodb-log-file-size=8M",
        ]
        self.run("mariadb-install-db", *words, "--force", "--skip-test-db")
        self.start_daemon("mariadbd", *words, "--skip-networking", f"--socket={data}/socket")
        self.wait_for((data / "socket").exists)
        self.start_daemon("slurmdbd", "-D")
        self.wait_for(lambda: is_listening(port))


class Slurm(Daemons):
    def __init__(self, name="retort", accounts=None):
        super().__init__()
        self.name, self.accounts = name, accounts
        self.node = socket.gethostname().split(".")[0]
        self.started = False

    def start(self):
        for folder in ("state", "spool"):
            (self.home / folder).mkdir()
        if not self.accounts:
            self.start_munge()
        text = CONFIGURATION.format(
            name=self.name,
            host=self.node,
            user=getpass.getuser(),
            home=self.home,
            munge=(self.accounts or self).munge,
            ports=free_ports(2),
        )
        (self.home / "slurm.conf").write_text(
            text + (self.accounts.settings if self.accounts else "")
        )
        self.start_daemon("slurmctld", "-D")
        self.start_daemon("slurmd", "-D", "-N", self.node)
        state = ["sinfo", "-h", "-p", "main", "-o", "%t"]
        self.wait_for(lambda: self.run(*state, check=False) in ("idle", "mix"))
        self.started = True

    def stop(self):
        if self.started and all(d.poll() is None for d in self.daemons):
            self.run("scancel", "--user", getpass.getuser())
            eventually(lambda: not self.run("squeue", "-h"))
        super().stop()
