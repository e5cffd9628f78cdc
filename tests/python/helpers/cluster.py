"""A standalone Spark cluster from the pip distribution, on hosts that the test makes."""

import os
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyspark
from servers import free_port
from support import FROZEN_MS, need

DRIVER_MAC = "0a:7e:51:c3:94:01"


@dataclass
class Host:
    prefix: list
    address: str
    settings: dict

    def start(self, command, **options):
        names = {"SPARK_LOCAL_IP": self.address, "SPARK_LOCAL_HOSTNAME": self.address}
        ours = {
            name: value
            for name, value in os.environ.items()
            if name == "ROWSTAMP_SPARK" or not name.startswith("ROWSTAMP_")
        }
        return subprocess.Popen(
            [*self.prefix, *command], env=ours | names | self.settings, **options
        )


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


def hosts(stack, folder):
    """The driver's host and two workers', each with its own MAC, ledger and frozen clock.

    The clocks differ by so little that the hosts lease the same ticks.
    """
    settings = [
        {"ROWSTAMP_HOME": str(folder / f"home-{n}"), "ROWSTAMP_CLOCK": f"@{FROZEN_MS - n // 2}"}
        for n in range(3)
    ]
    names = [f"rowstamp-{os.getpid()}-{n}" for n in range(3)]
    try:
        for name in names:
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
    except (OSError, subprocess.CalledProcessError):
        need(False, "network namespaces, which only root can make")
    hub = ("-n", names[0])
    ip(*hub, "link", "add", "card", "address", DRIVER_MAC, "type", "bridge")
    for n, name in enumerate(names):
        if n:
            peer = ("peer", "name", "card", "address", f"0a:7e:51:c3:94:0{n + 1}", "netns", name)
            # The bridge's ports have lower addresses than the bridge, so it is the one chosen.
            ip(
                *hub,
                "link",
                "add",
                f"port{n}",
                "address",
                f"06:00:00:00:00:0{n}",
                "type",
                "veth",
                *peer,
            )
            ip(*hub, "link", "set", f"port{n}", "master", "card", "up")
        ip("-n", name, "address", "add", f"10.77.0.{n + 1}/24", "dev", "card")
        ip("-n", name, "link", "set", "card", "up")
        ip("-n", name, "link", "set", "lo", "up")
    return [
        Host(["ip", "netns", "exec", name], f"10.77.0.{n + 1}", settings[n])
        for n, name in enumerate(names)
    ]


@contextmanager
def standalone(folder):
    """Gives the driver's host and the master's URL."""
    spark_home = Path(pyspark.__file__).parent

    def daemon(host, name, role, ready, *arguments):
        host.settings |= {
            "SPARK_HOME": str(spark_home),
            "SPARK_DAEMON_MEMORY": "256m",
            "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false",
        }
        log = folder / f"{name}.log"
        command = [
            spark_home / "bin" / "spark-class",
            f"org.apache.spark.deploy.{role}",
            *arguments,
        ]
        process = host.start(
            [*command, "--webui-port", "0"],
            stdout=stack.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
        )
        stack.callback(process.wait)
        stack.callback(process.terminate)
        for _ in range(1200):
            if ready in log.read_text() or process.poll() is not None:
                break
            time.sleep(0.1)
        assert ready in log.read_text(), log.read_text()

    with ExitStack() as stack:
        driver, *workers = hosts(stack, folder)
        port = str(free_port())
        url = f"spark://{driver.address}:{port}"
        daemon(driver, "master", "master.Master", "ALIVE", "--host", driver.address, "--port", port)
        for n, worker in enumerate(workers):
            sizes = "--cores", "2", "--memory", "1g", "--work-dir", folder / f"work-{n}"
            daemon(worker, f"worker-{n}", "worker.Worker", "Successfully registered", url, *sizes)
        yield driver, url
