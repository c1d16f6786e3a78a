"""A real Slurm of one node, on loopback, that keeps all of its state in one folder."""

import contextlib
import getpass
import os
import socket
import subprocess

from support import tools
from support.servers import daemon, free_ports, listens, wait_until


def settings(folder, ports):
    host, user = socket.gethostname().split(".")[0], getpass.getuser()
    return f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={ports[0]}
        SlurmdPort={ports[1]}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmUser={user}
        SlurmdUser={user}
        AuthInfo=socket={folder}/munge.socket,cred_expire=5
        StateSaveLocation={folder}
        SlurmdSpoolDir={folder}
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        MailProg=/bin/true
        MpiDefault=none
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU_Memory
        SchedulerParameters=sched_interval=2,batch_sched_delay=0
        SlurmdParameters=config_overrides
        NodeName={host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=9000
        PartitionName=all Nodes=ALL Default=YES State=UP
    """


@contextlib.contextmanager
def slurm(folder):
    """Yields a function that runs a command against the cluster and returns its output."""
    tools.debian_packages("slurmctld", "slurmd", "slurm-client", "munge")
    ports = free_ports(2)
    folder.mkdir()
    (folder / "slurm.conf").write_text(settings(folder, ports))
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(64))
    cluster = {"SLURM_CONF": str(folder / "slurm.conf")}
    munged = [tools.which("munged"), "--foreground", "--force", f"--socket={folder}/munge.socket"]
    munged += [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]

    def run(*argv, env=None, cwd=None):
        env = {**os.environ, **cluster, **(env or {})}
        return subprocess.check_output(list(map(str, argv)), env=env, cwd=cwd, text=True).strip()

    with contextlib.ExitStack() as stack:
        stack.enter_context(daemon(munged, folder / "munged.log", (folder / "munge.socket").exists))
        for name, port in zip(("slurmctld", "slurmd"), ports):
            argv, log = [tools.which(name), "-D"], folder / f"{name}.log"
            stack.enter_context(daemon(argv, log, lambda port=port: listens(port), cluster))
        wait_until(lambda: run("sinfo", "--noheader", "--format=%T") == "idle")
        try:
            yield run
        finally:
            run("scancel", "--partition=all")
            wait_until(lambda: not run("squeue", "--noheader"))
