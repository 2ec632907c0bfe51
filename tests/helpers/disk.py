"""A small disk that can be filled or made read-only: a tmpfs in a mount namespace of its own."""

import contextlib
import os
import subprocess
from pathlib import Path


class Disk:
    """A shell holds the namespace, and other processes reach into it through /proc."""

    def __init__(self, mount_point):
        mount_point.mkdir()
        self.shell = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh"],
            cwd=mount_point,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.path = Path(f"/proc/{self.shell.pid}/root{mount_point}")
        self.is_mounted = self._mount("-t tmpfs -o size=8m tmpfs")

    def _mount(self, words):
        with contextlib.suppress(BrokenPipeError):
            self.shell.stdin.write(f'mount {words} "$PWD"; echo $?\n'.encode())
        return self.shell.stdout.readline() == b"0\n"

    def fill(self, room=0):
        """Leaves so many bytes free."""
        self.free()
        status = os.statvfs(self.path)
        (self.path / "filler").write_bytes(bytes(status.f_bavail * status.f_frsize - room))

    def free(self):
        (self.path / "filler").unlink(missing_ok=True)

    def protect(self):
        assert self._mount("-o remount,bind,ro")

    def close(self):
        self.shell.communicate()
