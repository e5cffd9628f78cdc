"""Real, throwaway servers on loopback. `.ci/install-servers` installs their programs."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

# With characters that a URL must escape.
PASSWORD = "s3cr3t/p@ss"
ESCAPED = "s3cr3t%2Fp%40ss"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def installed(pattern):
    found = sorted(Path("/").glob(pattern))
    assert found, f"/{pattern} is missing: run .ci/install-servers"
    return found[-1]


class Server:
    """Keeps its port and its files across `kill` and `start`."""

    # Whom it runs as when the tests run as root, which some servers refuse.
    user = None
    stop_signal = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="rowstamp-"))
        self.port = free_port()
        self.process = None
        self.options = {"cwd": self.folder, "user": self.user if os.geteuid() == 0 else None}

    def __enter__(self):
        try:
            self.own(self.folder)
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def own(self, path):
        if self.options["user"]:
            shutil.chown(path, self.user)

    def run(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, **self.options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, **self.options
            )
        deadline = time.monotonic() + 120
        while not self.is_ready():
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def kill(self):
        """A crash: the server gets no chance to save anything."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()

    def succeeds(self, *command):
        return subprocess.run(command, capture_output=True).returncode == 0


class Postgres(Server):
    user = "nobody"
    # An immediate shutdown. SIGKILL would leave its children running.
    stop_signal = signal.SIGQUIT

    @property
    def url(self):
        return f"postgresql://tester:{ESCAPED}@127.0.0.1:{self.port}/postgres"

    def program(self, name):
        return installed(f"usr/lib/postgresql/*/bin/{name}")

    def prepare(self):
        (self.folder / "password").write_text(PASSWORD)
        self.own(self.folder / "password")
        login = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256"]
        text = ["--encoding=UTF8", "--locale=C.UTF-8"]
        self.run(self.program("initdb"), "--pgdata=data", "--no-sync", *login, *text)

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.program("postgres"), "-D", "data", *where, "-N", "200"]

    def is_ready(self):
        return self.succeeds(self.program("pg_isready"), "-h", "127.0.0.1", "-p", str(self.port))


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_url(postgres):
    """Logs in as a superuser."""
    return postgres.url
