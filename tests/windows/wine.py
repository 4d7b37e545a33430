"""Run pytest under Windows CPython in Wine, on the built wheel: `wine.py [PYTEST ARGUMENTS]`.

Everything goes under $HOOKSEAL_WINDOWS_DIR, by default .windows/ in the checkout. Downloads come
first. Wine itself runs with a scratch home, in a network namespace that has only loopback.
"""

import ctypes
import os
import runpy
import shutil
import subprocess
import sys
import threading
import tomllib
from pathlib import Path, PureWindowsPath

ROOT = Path(__file__).resolve().parents[2]
AGENT_TESTS = ROOT / "tests" / "agents"
FOLDER = Path(os.environ.get("HOOKSEAL_WINDOWS_DIR") or ROOT / ".windows").resolve()
PREFIX = FOLDER / "prefix"
DRIVE = PREFIX / "drive_c"
WHEELS = DRIVE / "wheels"
# With a space, as many users' folders have.
VENV = DRIVE / "test tools"
INSIDE = "--inside"
SECONDS_FOR_LAST_OUTPUT = 2
ADDR_NO_RANDOMIZE = 0x40000

# pip crashes Wine 8 under any later Python.
CONDA_PACKAGES = {"python": "python=3.11", "node": "nodejs=22"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# pip would not fetch colorama here, since only Windows needs it.
PACKAGES = (*PROJECT["dependencies"], "colorama")
TEST_PACKAGES = ("pytest", "hypothesis", "jsonschema", "ruff", "typer")
WINE_ENV = {
    "PATH": "/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "HOME": str(FOLDER / "home"),
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # No dialogs, and no mount manager, which would be asked about every file that is looked at.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe,mountmgr.sys=",
}


def run(*command, **options):
    if not shutil.which(command[0]):
        sys.exit(f"{command[0]} is needed and was not found on PATH\nhint: see docs/platforms.md")
    if subprocess.run(command, stdin=subprocess.DEVNULL, check=False, **options).returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")


def once(step, inputs=""):
    """Take a step, unless it has been completed with the same inputs."""
    receipt = FOLDER / f"{step.__name__}.done"
    if not receipt.exists() or receipt.read_text("utf-8") != inputs:
        step()
        receipt.write_text(inputs, "utf-8")


def locked_versions():
    return (ROOT / "requirements.lock").read_text("utf-8")


# With the network


def fetch_python_and_node():
    for name, package in CONDA_PACKAGES.items():
        shutil.rmtree(DRIVE / name, ignore_errors=True)
        where = ("--root-prefix", FOLDER / "mamba", "--prefix", DRIVE / name)
        source = ("--platform", "win-64", "--override-channels", "--channel", "conda-forge")
        run("micromamba", "create", "--quiet", "--yes", *where, *source, package)
    # micromamba lays these out as for Linux, and Wine would take lib/ for Python's Lib/.
    for name in ("lib", "bin"):
        shutil.rmtree(DRIVE / "python" / name, ignore_errors=True)


def fetch_wheels():
    shutil.rmtree(WHEELS, ignore_errors=True)
    target = ("--platform", "win_amd64", "--python-version", "3.11", "--only-binary", ":all:")
    wanted = ("--constraint", ROOT / "requirements.lock", "pip", *PACKAGES, *TEST_PACKAGES)
    run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", WHEELS, *target, *wanted)


def fetch_qwen():
    installer = runpy.run_path(str(AGENT_TESTS / "install.py"))
    installer["install"]("qwen", installer["AGENTS"]["qwen"], DRIVE / "agents")


def build_wheel():
    """From a copy, so that nothing is left over from an earlier build."""
    for old in WHEELS.glob("hookseal-*"):
        old.unlink()
    source = FOLDER / "source"
    shutil.rmtree(source, ignore_errors=True)
    for name in ("formats", "adapters", "runtime", "installer"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    options = ("--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", WHEELS)
    run(sys.executable, "-m", "pip", "wheel", *options, source)


def prepare():
    if not shutil.which("wine", path=WINE_ENV["PATH"]):
        sys.exit("Wine is not installed\nhint: apt-get install --no-install-recommends wine wine64")
    for folder in (DRIVE, FOLDER / "home"):
        folder.mkdir(parents=True, exist_ok=True)
    once(fetch_python_and_node, str(CONDA_PACKAGES))
    once(fetch_wheels, locked_versions())
    fetch_qwen()
    build_wheel()


# In the namespace


def on_drive(path):
    return str(PureWindowsPath("C:/", path.relative_to(DRIVE)))


def copy_output(pipe):
    while output := os.read(pipe.fileno(), 65536):
        os.write(sys.stdout.fileno(), output)


def in_wine(*command, **variables):
    """The exit code. The output goes through a pipe, since Python refuses a Linux file for it."""
    process = subprocess.Popen(
        ["wine", *command],
        cwd=ROOT,
        env=WINE_ENV | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    copier = threading.Thread(target=copy_output, args=(process.stdout,), daemon=True)
    copier.start()
    exit_code = process.wait()
    # The pipe may never end: whatever the command left running has it too.
    copier.join(SECONDS_FOR_LAST_OUTPUT)
    return exit_code


def python(*arguments, **variables):
    return in_wine(on_drive(VENV / "Scripts" / "python.exe"), *arguments, **variables)


def pip_install(*arguments):
    pip = next(WHEELS.glob("pip-*.whl")) / "pip"
    options = ("--quiet", "--disable-pip-version-check", "--no-index")
    if python(on_drive(pip), "install", *options, "--find-links", on_drive(WHEELS), *arguments):
        sys.exit(f"pip could not install {' '.join(arguments)} in Wine")


def quietly(*command):
    """For what starts Wine's services, which would hold a pipe open for ever."""
    run(*command, env=WINE_ENV, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def configure_wine():
    quietly("wine", "winecfg", "-v", "win10")
    # Every Rust program, such as ruff, imports this function, and Wine 8 has it by another name.
    exports = FOLDER / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", "utf-8")
    library = DRIVE / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        run("ld", "-m", "i386pep", "--shared", "--entry", "0", "-o", library, exports)


def make_venv():
    base = on_drive(DRIVE / "python" / "python.exe")
    if in_wine(base, "-m", "venv", "--clear", "--without-pip", on_drive(VENV)):
        sys.exit("Windows Python does not run in this Wine")
    pip_install(*PACKAGES, *TEST_PACKAGES)


def run_tests(arguments):
    # Debian's Wine has no preloader, so a heap at a random address now and then lies where Windows
    # has a fixed page. That process ends as it starts, without a word.
    ctypes.CDLL(None).personality(ADDR_NO_RANDOMIZE)
    quietly("wineserver", "--persistent")
    try:
        quietly("wineboot")
        once(configure_wine)
        once(make_venv, locked_versions())
        pip_install("--force-reinstall", "--no-deps", "hookseal")
        return python(
            *("-X", "utf8", "-m", "pytest", "-p", "no:cacheprovider", *arguments),
            WINEPATH=on_drive(DRIVE / "node"),
            HOOKSEAL_AGENTS_DIR=on_drive(DRIVE / "agents"),
        )
    finally:
        subprocess.run(["wineserver", "--kill"], env=WINE_ENV, check=False)


def main(arguments):
    if arguments[:1] == [INSIDE]:
        sys.exit(run_tests(arguments[1:]))
    prepare()
    inside = [sys.executable, __file__, INSIDE, *arguments]
    os.execv(sys.executable, [sys.executable, AGENT_TESTS / "isolated.py", *inside])


if __name__ == "__main__":
    main(sys.argv[1:])
