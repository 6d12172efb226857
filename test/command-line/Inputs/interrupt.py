"""Ends a run in the middle of a compile, and checks that it leaves nothing behind."""

import os
import select
import signal
import subprocess
from pathlib import Path

os.mkfifo("pipe.h")
Path("waits.cu").write_text('#include "pipe.h"\n__global__ void k() {}\n')
baseline = Path("baseline")
baseline.write_text('{"version": 1, "findings": []}')
before = set(Path().iterdir()), baseline.read_text()

# Ctrl-C reaches the whole group. A supervisor may kill only the first process.
for send, number in (os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL):
    run = subprocess.Popen(
        ["gpurace", "waits.cu", "--write-baseline=baseline"],
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert run.stdout
    # This returns once the compile has opened the pipe, on which it then waits.
    with open("pipe.h", "w"):
        send(run.pid, number)
        assert run.wait() == -number
        # Every child holds the output open, so it ends only when all are gone.
        assert select.select([run.stdout], [], [], 120)[0] and run.stdout.read() == b""
    assert (set(Path().iterdir()), baseline.read_text()) == before
