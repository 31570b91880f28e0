"""Run a command in horme's own virtual environment, setting that up first when needed.

python3 run.py horme learn examples/push.yaml --out push.memory
python3 run.py pytest
"""

import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
INSTALLED = VENV / "installed-pyproject.toml"  # written last, so it also shows that the install finished


def set_up() -> None:
    project = (ROOT / "pyproject.toml").read_bytes()
    if INSTALLED.is_file() and INSTALLED.read_bytes() == project:
        return
    print(f"Installing horme and its extras in {VENV}. This takes a few minutes, once.", file=sys.stderr)
    INSTALLED.unlink(missing_ok=True)
    if not shutil.which("pip", path=SCRIPTS):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install = [
        SCRIPTS / "python",
        "-m",
        "pip",
        "install",
        "-q",
        "--disable-pip-version-check",
        "-e",
        ".[all]",
    ]
    # Standard output belongs to the command, which may be printing JSON.
    if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed. Mend the cause above and run the same command again.")
    INSTALLED.write_bytes(project)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036  (this runs before pip can check)
        sys.exit(f"horme needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up()
    os.environ["PATH"] = os.pathsep.join([str(SCRIPTS), *os.get_exec_path()])
    name, *arguments = sys.argv[1:]
    if not (program := shutil.which(name)):
        sys.exit(f"There is no command '{name}'. Try `python3 run.py horme --help`.")
    if os.name != "nt":
        os.execv(program, [program, *arguments])
    # Windows cannot replace a process. Ctrl-C reaches the command too, which needs time to save.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([program, *arguments]))


if __name__ == "__main__":
    main()
