"""A real Slurm of one node, on loopback, with all its files and keys in one directory."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from harness import wait_until

DAEMONS = {
    name: shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    for name in ("munged", "slurmctld", "slurmd")
}
LARGEST_ARRAY = 3
CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MaxArraySize={largest_array}
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:1
PartitionName=unused Nodes=node Default=YES State=DOWN
PartitionName=short Nodes=node State=UP
"""


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def write_config(folder):
    host = socket.gethostname().partition(".")[0]
    text = CONFIG.format(
        host=host,
        ports=free_ports(),
        user=getpass.getuser(),
        folder=folder,
        largest_array=LARGEST_ARRAY,
    )
    # The daemons can listen only on every address, or on that of the host's name.
    with suppress(OSError):
        if socket.gethostbyname(socket.gethostname()) == "127.0.0.1":
            text += "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n"
    (folder / "slurm.conf").write_text(text)
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")


@contextmanager
def daemon(folder, name, *arguments):
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen([DAEMONS[name], *map(str, arguments)], stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def cluster(folder):
    """Slurm's commands reach it while SLURM_CONF names its slurm.conf."""
    assert os.environ["SLURM_CONF"] == str(folder / "slurm.conf")
    write_config(folder)
    (folder / "key").touch(0o600)
    (folder / "key").write_bytes(os.urandom(128))
    files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
    with ExitStack() as stack:
        options = [f"--{option}={folder / name}" for option, name in files.items()]
        processes = [
            stack.enter_context(daemon(folder, "munged", "--foreground", "--force", *options))
        ]

        def holds(condition):
            logs = "\n".join(log.read_text() for log in folder.glob("*.log"))
            assert all(process.poll() is None for process in processes), logs
            return condition()

        wait_until(lambda: holds((folder / "munge").exists))
        processes.append(stack.enter_context(daemon(folder, "slurmctld", "-D")))
        processes.append(stack.enter_context(daemon(folder, "slurmd", "-D", "-N", "node")))
        wait_until(lambda: holds(lambda: "idle\n" in slurm("sinfo", "-ho%T")))
        try:
            yield
        finally:
            slurm("scancel", "--partition=short")
            wait_until(lambda: not slurm("squeue", "-h"))
