"""Real, throwaway servers on loopback. `.ci/install-servers` installs their programs."""

import itertools
import os
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from environments import CACHE
from rowstamp import _native
from support import need

# With characters that a URL must escape.
PASSWORD = "s3cr3t/p@ss"
ESCAPED = "s3cr3t%2Fp%40ss"
SERVERS = ["redis", "zookeeper", "postgres", "mysql", "mysql9"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def installed(pattern):
    found = sorted(Path("/").glob(pattern))
    need(found, f"{Path(pattern).name}, which .ci/install-servers installs")
    return found[-1]


class Server:
    """Keeps its port and its files across `kill` and `start`."""

    # Whom it runs as when the tests run as root, which some servers refuse.
    user = None
    stop_signal = signal.SIGKILL
    # The seconds that it may take to start.
    patience = 120

    def __init__(self, *settings):
        self.settings = settings
        self.folder = Path(tempfile.mkdtemp(prefix="rowstamp-"))
        self.port = free_port()
        self.tls_port = self.port
        self.numbers = itertools.count(1)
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

    def run(self, *command, input=None):
        done = subprocess.run(command, input=input, capture_output=True, text=True, **self.options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def certify(self):
        """Makes `ca.pem`, and a certificate for 127.0.0.1 that it signs."""
        new = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-newkey", "ec"]
        new += ["-pkeyopt", "ec_paramgen_curve:P-256"]
        self.run(*new, "-subj", "/CN=tests", "-keyout", "ca.key", "-out", "ca.pem")
        new += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
        new += ["-addext", "basicConstraints=CA:FALSE"]
        self.run(*new, "-subj", "/CN=server", "-keyout", "server.key", "-out", "server.pem")

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, **self.options
            )
        deadline = time.monotonic() + self.patience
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


class SqlServer(Server):
    def lose(self, url, name):
        """Forgets a sequence and its serials."""
        self.ask("DROP TABLE leaf_alloc, rowstamp_stride, rowstamp_day", url)


class Postgres(SqlServer):
    user = "nobody"
    # An immediate shutdown. SIGKILL would leave its children running.
    stop_signal = signal.SIGQUIT

    @property
    def url(self):
        return f"postgresql://tester:{ESCAPED}@127.0.0.1:{self.port}/postgres"

    def fresh_url(self):
        """A new user with an empty schema, which costs far less than a database."""
        user = f"test{next(self.numbers)}"
        self.ask(f"CREATE USER {user} PASSWORD '{PASSWORD}'; CREATE SCHEMA AUTHORIZATION {user}")
        return self.url.replace("tester", user)

    def ask(self, statements, url=None):
        return self.run(self.program("psql"), "-XqAt", "-c", statements, url or self.url).strip()

    def program(self, name):
        return installed(f"usr/lib/postgresql/*/bin/{name}")

    def prepare(self):
        self.certify()
        (self.folder / "password").write_text(PASSWORD)
        self.own(self.folder / "password")
        login = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256"]
        text = ["--encoding=UTF8", "--locale=C.UTF-8"]
        self.run(self.program("initdb"), "--pgdata=data", "--no-sync", *login, *text)

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        tls = ["--ssl=on", "--ssl-cert-file=../server.pem", "--ssl-key-file=../server.key"]
        return [self.program("postgres"), "-D", "data", *where, *tls, "-N", "200", *self.settings]

    def is_ready(self):
        return self.succeeds(self.program("pg_isready"), "-h", "127.0.0.1", "-p", str(self.port))


class PgBouncer(Server):
    """Lends one connection to `postgres`, for a transaction at a time."""

    user = "nobody"

    def __init__(self, postgres, *settings):
        super().__init__(*settings)
        self.postgres = postgres

    @property
    def url(self):
        return self.postgres.url.replace(f":{self.postgres.port}", f":{self.port}")

    def prepare(self):
        lines = ["[databases]", f"* = host=127.0.0.1 port={self.postgres.port}", "[pgbouncer]"]
        lines += ["listen_addr = 127.0.0.1", f"listen_port = {self.port}", "unix_socket_dir ="]
        lines += ["auth_type = scram-sha-256", "auth_file = users", "pool_mode = transaction"]
        lines += ["default_pool_size = 1", "server_login_retry = 0", *self.settings]
        for name, text in {"ini": "\n".join(lines), "users": f'"tester" "{PASSWORD}"'}.items():
            (self.folder / name).write_text(text + "\n")
            self.own(self.folder / name)

    def command(self):
        return [installed("usr/sbin/pgbouncer"), "ini"]

    def is_ready(self):
        return self.succeeds(self.postgres.program("psql"), "-Xc", "SELECT 1", self.url)


class Redis(Server):
    SAFE = ("--appendonly", "yes", "--appendfsync", "always")

    def __init__(self, *settings):
        super().__init__(*settings)
        self.tls_port = free_port()

    @property
    def url(self):
        return f"redis://:{ESCAPED}@127.0.0.1:{self.port}"

    def fresh_url(self):
        return f"{self.url}/{next(self.numbers)}"

    def prepare(self):
        self.certify()

    def command(self):
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--tls-port", str(self.tls_port)]
        tls = ["--tls-cert-file", "server.pem", "--tls-key-file", "server.key"]
        rest = ["--tls-auth-clients", "no", "--requirepass", PASSWORD, "--databases", "1000"]
        return [installed("usr/bin/redis-server"), *where, *tls, *rest, *self.settings]

    def client(self):
        return ["redis-cli", "-p", str(self.port), "--no-auth-warning", "-a", PASSWORD, "-e"]

    def ask(self, *command):
        return self.run(*self.client(), *map(str, command)).strip()

    def lose(self, url, name):
        self.ask("-n", url.rpartition("/")[2], "FLUSHDB")

    def is_ready(self):
        return self.succeeds(*self.client(), "DBSIZE")


class ZooKeeper(Server):
    def __init__(self):
        super().__init__()
        self.tls_port = free_port()

    def fresh_url(self):
        return f"zookeeper://tester:{ESCAPED}@127.0.0.1:{self.port}/tests/{next(self.numbers)}"

    def prepare(self):
        self.certify()
        keys = (self.folder / "server.key").read_text() + (self.folder / "server.pem").read_text()
        (self.folder / "keys.pem").write_text(keys)
        settings = {
            "dataDir": self.folder / "data",
            "clientPortAddress": "127.0.0.1",
            "clientPort": self.port,
            "secureClientPortAddress": "127.0.0.1",
            "secureClientPort": self.tls_port,
            "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
            "ssl.keyStore.location": self.folder / "keys.pem",
            "ssl.clientAuth": "none",
            "tickTime": 100,
            "maxSessionTimeout": 60_000,
            "maxClientCnxns": 0,
            "preAllocSize": 1024,
            "admin.enableServer": "false",
        }
        lines = (f"{name}={value}\n" for name, value in settings.items())
        (self.folder / "zoo.cfg").write_text("".join(lines))

    def java(self, main):
        jars = [installed("usr/share/java/zookeeper.jar"), *Path("/usr/share/java").glob("netty-*")]
        jars.append(installed("usr/share/java/commons-cli.jar"))
        java = ["java", "-Xmx256m", "-cp", ":".join(map(str, jars))]
        return [*java, f"org.apache.zookeeper.{main}"]

    def command(self):
        return [*self.java("server.ZooKeeperServerMain"), "zoo.cfg"]

    def ask(self, url, verb, path):
        """Runs a command of ZooKeeper's own shell on a path under the URL's."""
        root = url.split("/", 3)[3]
        lines = f"addauth digest tester:{PASSWORD}\n{verb} /{root}/{path}\nquit\n"
        return self.run(
            *self.java("ZooKeeperMain"), "-server", f"127.0.0.1:{self.port}", input=lines
        )

    def lose(self, url, name):
        self.ask(url, "deleteall", f"sequences/{name}")

    def is_ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as link:
            link.sendall(b"srvr")
            return b"Mode: standalone" in link.makefile("rb").read()
        return False


class MariaDb(SqlServer):
    user = "nobody"
    SMALL = ("--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--skip-name-resolve")

    def fresh_url(self):
        database = f"test{next(self.numbers)}"
        self.ask(f"CREATE DATABASE {database}")
        return f"mysql://tester:{ESCAPED}@127.0.0.1:{self.port}/{database}"

    def prepare(self):
        self.certify()
        program, data = installed("usr/bin/mariadb-install-db"), f"--datadir={self.folder}/data"
        self.run(program, "--no-defaults", data, "--skip-test-db", *self.SMALL)
        grant = f"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        (self.folder / "start.sql").write_text(grant)
        self.own(self.folder / "start.sql")

    def command(self):
        files = {"datadir": "data", "socket": "socket", "init-file": "start.sql"}
        files |= {"ssl-cert": "server.pem", "ssl-key": "server.key"}
        paths = [f"--{name}={self.folder / file}" for name, file in files.items()]
        where = ["--bind-address=127.0.0.1", f"--port={self.port}", "--max-connections=300"]
        return [*self.program(), *paths, *where, *self.SMALL, *self.settings]

    def program(self):
        return [installed("usr/sbin/mariadbd"), "--no-defaults"]

    def client(self):
        where = ["--host=127.0.0.1", f"--port={self.port}", "--user=tester", f"-p{PASSWORD}"]
        return ["mariadb", "--no-defaults", *where, "--skip-column-names"]

    def ask(self, statements, url="/mysql"):
        database = url.rpartition("/")[2]
        return self.run(*self.client(), "-e", statements, database).strip()

    def is_ready(self):
        return self.succeeds(*self.client(), "-e", "SELECT 1")


class MySql(MariaDb):
    """Oracle's. It also generates certificates of its own, in its data folder."""

    # Another user may be unable to read its folder.
    user = None
    SMALL = (
        "--innodb-redo-log-capacity=8M",
        "--innodb-buffer-pool-size=32M",
        "--skip-name-resolve",
        "--performance-schema=OFF",
        "--mysqlx=OFF",
    )

    def program(self, name="mysqld"):
        program = installed(str(CACHE / "mysql" / "bin" / name).lstrip("/"))
        return [program, "--no-defaults", *["--user=root"] * (os.geteuid() == 0)]

    def prepare(self):
        self.certify()
        data = f"--datadir={self.folder}/data"
        self.run(*self.program(), "--initialize-insecure", data, *self.SMALL[:2])
        (self.folder / "start.sql").write_text(
            "SET sql_log_bin = 0;\n"
            f"CREATE USER IF NOT EXISTS tester@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO tester@'127.0.0.1' WITH GRANT OPTION;\n"
        )

    def client(self):
        return [self.program("mysql")[0], *super().client()[1:]]


class Trino(Server):
    """One node, whose catalog `iceberg` keeps tables in its folder."""

    patience = 600

    def prepare(self):
        self.home = installed(str(CACHE / "trino/opt/trino-server").lstrip("/"))
        for name in ("plugin", "etc/catalog"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "plugin/iceberg").symlink_to(self.home / "plugin/iceberg")
        (self.folder / "etc/catalog/iceberg.properties").write_text(
            "connector.name=iceberg\niceberg.catalog.type=TESTING_FILE_METASTORE\n"
            f"hive.metastore.catalog.dir={self.folder.as_uri()}/tables\n"
        )
        settings = {
            "node.environment": "tests",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": self.port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://127.0.0.1:{self.port}",
            "task.concurrency": 1,
        }
        lines = (f"{name}={value}\n" for name, value in settings.items())
        (self.folder / "config").write_text("".join(lines))

    def command(self):
        java = [CACHE / "trino/bin/java", "-Xmx2g", "-Duser.timezone=UTC"]
        java += ["-Dconfig=config", "-cp", f"{self.home}/lib/*"]
        return [*java, "io.trino.server.TrinoServer"]

    def is_ready(self):
        return "SERVER STARTED" in (self.folder / "log").read_text()


class Relay(socketserver.ThreadingTCPServer):
    """Stands between a client and a test's server, and can lose one of the server's answers."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.target = self.server_address[1], server.port
        # The connection is cut in place of the answer that brings this to 0.
        self.countdown = -1
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as far:
            for link in (near, far):
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is far:
                    self.countdown -= 1
                    if self.countdown == 0:
                        return
                (near if source is far else far).sendall(data)


@pytest.fixture(scope="session")
def redis():
    with Redis(*Redis.SAFE) as server:
        yield server


@pytest.fixture(scope="session")
def zookeeper():
    with ZooKeeper() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with MariaDb() as server:
        yield server


@pytest.fixture(scope="session")
def mysql9():
    with MySql() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def trino():
    with Trino() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_url(postgres):
    """Logs in as a superuser."""
    return postgres.url


@pytest.fixture(params=["embedded", *SERVERS])
def store_kind(request):
    """Each kind of store in turn."""
    return request.param


@pytest.fixture
def server(store_kind, request):
    return None if store_kind == "embedded" else request.getfixturevalue(store_kind)


@pytest.fixture
def store(server, home, monkeypatch):
    """An empty store, which is also the default one."""
    url = server.fresh_url() if server else home.as_uri()
    monkeypatch.setenv("ROWSTAMP_STORE", url)
    yield url
    _native.release_workers()
