"""Run a command beside a llama.cpp server on loopback, with HORME_ENDPOINT set to it.

python benchmarks/words_server.py MODEL.gguf python benchmarks/words.py
"""

import argparse
import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

HOST = "127.0.0.1"


def is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", default="1")
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not (options.command and options.model.is_file() and shutil.which("llama-server")):
        parser.error("give a GGUF file and a command, and put llama-server on the PATH")
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    # One slot, so that each request finds the last one's prompt in the cache.
    flags = f"--host {HOST} --port {port} --threads {options.threads} --parallel 1 --ctx-size 4096"
    command = ["llama-server", "--model", options.model, *flags.split(), "--log-verbosity", "1"]
    command += ["--flash-attn", "off"]  # it is the slower way on a CPU
    with subprocess.Popen(command, stdout=sys.stderr) as server:
        try:
            while not is_ready(port):
                if server.poll() is not None:
                    return "llama-server stopped before it was ready."
                time.sleep(0.2)
            url = f"http://{HOST}:{port}/v1"
            names = {"HORME_ENDPOINT": url, "HORME_TEST_ENDPOINT": url, "HORME_MODEL": options.model.stem}
            return subprocess.run(options.command, env=os.environ | names | {"HORME_API_KEY": ""}).returncode
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())
