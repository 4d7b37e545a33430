"""The pack `secrets`: the files that usually hold a credential."""

import os

from hookseal.adapters.folders import home_folder, relative
from hookseal.runtime.arguments import Check
from hookseal.runtime.guards.file_uses import READS
from hookseal.runtime.guards.guarded_files import GuardedFiles
from hookseal.runtime.guards.guarded_names import GuardedNames
from hookseal.runtime.request import Request

_PATTERNS = """
    .env .env.* *.env .envrc .dev.vars
    id_rsa* id_dsa* id_ecdsa* id_ed25519* ~/.ssh/ ~/.gnupg/ *.pem *.key *.p12 *.pfx *.jks *.ppk
    .netrc _netrc .pgpass .pypirc .git-credentials .vault-token .npmrc
    **/.aws/credentials ~/.aws/sso/ ~/.azure/ ~/.config/gcloud/ ~/.kube/config ~/.docker/config.json
    ~/.config/gh/hosts.yml ~/.cargo/credentials* ~/.gem/credentials ~/.codex/auth.json
    credentials.json .credentials.json credentials.tfrc.json oauth_creds.json
    !known_hosts* !authorized_keys !~/.ssh/config
""".split()  # noqa: SIM905
# A file with one of these as a part of its name is an example, a public key or source code.
_HARMLESS_PARTS = {
    *("example", "examples", "sample", "template", "tpl", "dist", "defaults", "schema"),
    *("pub", "public", "py", "js", "mjs", "ts", "md"),
}
# These suffixes are also the end of many a word that is no file, such as `process.env`.
_ONLY_IF_THERE = (".env", ".key")
_MAX_READ = 1024 * 1024


def objection(check: Check, request: Request) -> str:
    """Return why the call may not be made, if it would read a secret."""
    call = request.call
    if list(request.kinds) == ["file_write"]:
        return ""
    names = secret_names(call.project, home_folder(request.env), check.exclude)
    found = GuardedFiles(request, names, READS)
    if found.advice:
        return f"Secrets are off limits. {found.advice}"
    if not found.files:
        return ""
    listed = ", ".join(relative(file, call.project) for file in found.files[:3])
    return f"Secrets are off limits, and this would read {listed}. Ask the user for what you need."


def secret_names(project: str, home: str, exclude: tuple[str, ...] = ()) -> GuardedNames:
    """Return the test for whether a path holds a secret."""
    return GuardedNames(_PATTERNS, exclude, project, home, _holds_no_secret)


def _holds_no_secret(path: str) -> bool:
    """Return whether a path that fits the patterns is harmless, by its name or its content."""
    name = os.path.basename(path).lower()
    if not _HARMLESS_PARTS.isdisjoint(name.replace("-", ".").replace("_", ".").split(".")):
        return True
    suffix = os.path.splitext(name)[1]
    if suffix in _ONLY_IF_THERE and not os.path.isfile(path):
        return True
    if _is_in_virtual_environment(path):
        return True
    if suffix not in (".pem", ".key") and name != ".npmrc":
        return False
    try:
        with open(path, "rb") as file:
            content = file.read(_MAX_READ)
    except OSError:
        return False
    if name == ".npmrc":
        return b"_auth" not in content and b"_password" not in content
    is_public = b"BEGIN CERTIFICATE" in content or b"PUBLIC KEY" in content
    return is_public and b"PRIVATE KEY" not in content


def _is_in_virtual_environment(path: str) -> bool:
    """Return whether `.env` in a path is a folder of Python's, and not a file of settings."""
    above, found, _ = f"{path}{os.sep}".partition(f"{os.sep}.env{os.sep}")
    return bool(found) and os.path.isfile(os.path.join(above, ".env", "pyvenv.cfg"))
