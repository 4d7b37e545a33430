"""`files` and the pack `secrets` in the shell and in searches. Commands are run for the truth."""

import os
import shutil
import subprocess

import pytest
from driving import hook, manifest, script
from guarding import objection, shown
from needs import ON_WINDOWS
from sessions import Session, commit

from hookseal.runtime.guards import search_results
from support import OUTER_ENV, put

SECRET = "tangerine"
RIPGREP = shutil.which("rg", path=OUTER_ENV["PATH"])
READING = r"""
cat .env
cat .e*
cat .en?
cat .[e]nv
cat .*
cat *
cat '.e*'
cat .{env,gitignore}
cat .env{,.example}
cat .env.example
cat config/*
cat config/*.yml
cat */*.pem
cat config/cert.pem
head -n 3 ./src/../.env
cd config && cat ../.env
cd config && cat *
cd src && cat *
(cd config); cat *
cat < .env
while read line; do echo $line; done < .env
for file in .env; do cat $file; done
file=.env; cat $file
sed -n 1p .env
sed 's/x/.env/' src/a.py
awk -F= '{print $2}' .env
awk 'BEGIN { while ((getline line < ".env") > 0) print line }'
echo "$(<.env)"
cat $(ls .env)
echo .env | xargs cat
source .env; echo $API_KEY
python -c "print(open('.env').read())"
python -c "print(open('.env.example').read(), 'no .env here')"
python - <<'END'\nprint(open("config/server.pem").read())\nEND
cat <<'END'\nprint(open(".env").read())\nEND
ls -la .env config
test -f .env && echo there
[ -f .env ] || echo missing
stat .env
wc -l .env
echo .env >> .gitignore
git check-ignore .env
git status --ignored .env
git log -- .env
git commit --allow-empty -m .env
grep .env .gitignore
grep -c '\.env' .gitignore
grep KEY .env
grep -e KEY -- .env
grep KEY .*
grep nothing .*
grep -r KEY .
grep -r KEY
grep -rn KEY src
grep -rn TODO .
grep -ri api_key .
grep -r api_key .
grep -rw KEY .
grep -rv TODO . --exclude-dir=.git
grep -rl KEY .
grep -rE 'TODO|API' .
grep -r 'TODO|API' .
grep -r 'TODO\|API' .
grep -rF 'A.I' .
grep -r '[[:upper:]]_KEY' .
grep -r -e TODO -e API .
grep -r -A 2 API .
grep -r API . --exclude=.env
grep -r API . --exclude '.env*'
grep -r API --include='*.py' .
grep -r API --include=*.{py,yml} .
grep -r PRIVATE .
grep -r PRIVATE --exclude-dir=config .
grep -r PRIVATE config --exclude='*.pem'
grep -r process.env src
cd src && grep -r API ..
grep -r "$NO_SUCH" . --exclude-dir=.git
cat src/a.py | grep API
git grep API
git grep PRIVATE
git grep PRIVATE -- src
git grep PRIVATE -- ':!*server.pem'
git grep --no-index API
git grep --untracked API
find . -name '.env*'
find . -name .env -exec cat {} \;
find . -name '*.py' -exec cat {} +
find . -type f -exec grep API {} +
find . -type f -exec grep TODO {} +
find . -type f -not -name .env | xargs grep API
find . -name '.e*' | xargs cat
find . -type f | xargs wc -l
cat $(find . -name .env)
find . -name '.e*' | while read f; do cat "$f"; done
find src -type f | while read f; do cat "$f"; done
rg API
rg API .env
rg --hidden API
rg -uu API
rg --hidden --no-ignore API
rg --hidden --no-ignore API -g '!.env'
rg -g '.e*' API
rg -g '*' API
rg PRIVATE
rg PRIVATE -t py
rg PRIVATE -g '!*.pem'
rg PRIVATE -g '!config'
rg -l PRIVATE
rg --files
cat src/a.py | rg PRIVATE
"""


@pytest.fixture(autouse=True)
def files(project):
    committed = {".gitignore": ".env\n", ".env.example": "API_KEY=\n", "config/app.yml": "a: 1\n"}
    committed["src/a.py"] = "# TODO: KEY, process.env\n"
    committed["config/cert.pem"] = "-----BEGIN CERTIFICATE-----\n"
    committed["config/server.pem"] = f"-----BEGIN PRIVATE KEY----- {SECRET}\n"
    commit(committed)
    put(project / ".env", f"API_KEY={SECRET}\n")


@pytest.mark.skipif(ON_WINDOWS, reason="the commands are for bash and GNU's tools")
@pytest.mark.parametrize("command", READING.strip().split("\n"))
def test_a_command_is_denied_exactly_when_it_would_show_a_secret(command):
    command, env = command.replace("\\n", "\n"), dict(os.environ)
    if "rg " in command:
        env["PATH"] += os.pathsep + os.path.dirname(RIPGREP or pytest.skip("needs ripgrep"))
    reason = objection(command, "secrets")
    done = subprocess.run(
        ["bash", "-c", command], env=env, stdin=subprocess.DEVNULL, capture_output=True
    )
    assert bool(reason) == (SECRET.encode() in done.stdout), reason


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("grep -rn API .", "--exclude=.env"),
        ("rg -uu API", "-g '!.env'"),
        ("git grep PRIVATE", "':!*server.pem'"),
    ],
)
def test_the_reason_names_a_flag_with_which_the_search_passes(command, flag):
    assert f"`{flag}`" in objection(command, "secrets")
    assert not objection(f"{command} {flag}", "secrets")


def test_a_search_is_stopped_if_it_cannot_be_told_in_time(monkeypatch):
    monkeypatch.setattr(search_results, "_SECONDS", -1)
    assert "too many files" in objection("grep -r TODO .", "secrets")


@pytest.mark.parametrize(
    ("agent", "tool", "given", "word"),
    [
        ("claude", "Grep", {"pattern": "PRIVATE", "output_mode": "content"}, "deny"),
        ("claude", "Grep", {"pattern": "PRIVATE"}, "nothing"),
        ("claude", "Grep", {"pattern": "private", "output_mode": "content"}, "nothing"),
        ("claude", "Grep", {"pattern": "private", "output_mode": "content", "-i": True}, "deny"),
        ("claude", "Grep", {"pattern": "API", "output_mode": "content"}, "nothing"),
        ("claude", "Grep", {"pattern": "API", "output_mode": "content", "glob": "*"}, "deny"),
        ("claude", "Grep", {"pattern": "KEY", "output_mode": "content", "type": "py"}, "nothing"),
        (
            "claude",
            "Grep",
            {"pattern": "KEY", "output_mode": "content", "glob": "!*.pem"},
            "nothing",
        ),
        ("claude", "Glob", {"pattern": "**/*"}, "nothing"),
        ("gemini", "grep_search", {"pattern": "private"}, "deny"),
        ("gemini", "grep_search", {"pattern": "private", "dir_path": "src"}, "nothing"),
        ("gemini", "grep_search", {"pattern": "API", "no_ignore": True}, "deny"),
        ("gemini", "read_many_files", {"include": ["config/**"]}, "deny"),
        ("gemini", "read_many_files", {"include": ["**/*.py"]}, "nothing"),
        ("qwen", "grep_search", {"pattern": "API"}, "deny"),
        ("claude", "Read", {"file_path": ".env"}, "deny"),
        ("claude", "Edit", {"file_path": ".env"}, "deny"),
        ("claude", "Write", {"file_path": ".env.test"}, "nothing"),
        ("claude", "mcp__term__run", {"command": "cat", "args": [".env"]}, "deny"),
    ],
)
def test_an_agents_own_tool(agent, tool, given, word):
    assert shown(tool, given, "--pack", "secrets", agent=agent).verdict == word


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("cat .env.local api/.env.production", True),
        ("cat ~/.ssh/id_ed25519", True),
        ("cd ~/.ssh && cat deploy", True),
        ("cat $HOME/.aws/credentials", True),
        ("cat ~/.netrc", True),
        ("cp .env /tmp/copy", True),
        ("docker run -v .env:/app/settings image", True),
        ("node -e \"fs.readFileSync('.env')\"", True),
        ("cat ~/.ssh/id_ed25519.pub ~/.ssh/known_hosts ~/.ssh/config", False),
        ("cat .env.sample .env.local.template example.env src/id_rsa_test.py", False),
        ("cp .env.example .env && chmod 600 .env && echo A=1 >> .env", False),
        ("ssh -i ~/.ssh/id_rsa host ls", False),
        ("jq .env package.json; git config user.key; node -p process.env", False),
        ("git rm --cached .env", False),
    ],
)
def test_the_usual_secrets_and_what_only_looks_like_one(home, command, is_denied):
    put(home / ".ssh/deploy", SECRET)
    assert bool(objection(command, "secrets")) == is_denied


def test_content_and_exclude_clear_a_file(project):
    put(project / ".npmrc", "save-exact=true\n")
    put(project / "app/.env/pyvenv.cfg", "")
    assert not objection("cat .npmrc; source app/.env/bin/activate", "secrets")
    if not ON_WINDOWS:
        (project / "app/.env/python").symlink_to("/bin/sh")
        assert not objection("app/.env/python -V", "secrets")
    put(project / ".npmrc", "//registry.example.invalid/:_authToken=x\n")
    assert objection("cat .npmrc", "secrets")
    assert not shown(
        "Bash", {"command": "cat .npmrc"}, "--pack", "secrets", "--exclude", ".npmrc"
    ).reason


@pytest.mark.skipif(ON_WINDOWS, reason="the commands are for bash and GNU's tools")
@pytest.mark.parametrize(
    "command",
    [
        "cat uv.lock",
        "grep -r a .",
        "sed -n 1p uv.lock > copy",
        "cp uv.lock copy",
        "cp uv.lock src",
        "sha256sum uv.lock | tee sums",
        "git add uv.lock && git diff uv.lock",
        "python -c \"print(open('uv.lock').read())\"",
        "echo b > uv.lock",
        "echo b >> ./uv.lock",
        "cat > uv.lock <<END\nb\nEND",
        "echo b | tee -a uv.lock",
        "sed -i s/a/b/ uv.lock",
        "sed -Ei.bak -e s/a/b/ *.lock",
        "sed --in-place s/a/b/ uv.lock",
        "perl -pi -e s/a/b/ uv.lock",
        "cp src/a.py uv.lock",
        "cp old/uv.lock .",
        "mv uv.lock moved",
        "rm -f uv.lock",
        "truncate -s 0 uv.lock",
        "dd if=src/a.py of=uv.lock",
        "sort -o uv.lock src/a.py",
        "find . -maxdepth 1 -name '*.lock' -delete",
        "python -c \"open('uv.lock', 'w')\"",
    ],
)
def test_a_guard_for_edits_stops_exactly_the_shells_writes(project, command):
    file = put(project / "uv.lock", "a\n")
    put(project / "old/uv.lock", "old\n")
    guard = ("--tools", "file_write,file_edit", "--files", "/uv.lock", "--deny", "No.")
    reason = shown("Bash", {"command": command}, *guard).reason
    subprocess.run(["bash", "-c", command], capture_output=True)
    assert bool(reason) == (not file.exists() or file.read_text() != "a\n")


def test_a_script_with_files_gets_the_shell_calls_that_open_them(project):
    guard = script("print(*map(os.path.basename, json.load(sys.stdin)['files'])); sys.exit(2)")
    manifest(f"[[hook]]\non = 'pre_tool'\nfiles = ['.env']\ncommand = '''{guard}'''")
    hook("install", "--agent", "claude")
    assert '": ".env"' in Session().fire("pre_tool", given=("cat .e* src/a.py",)).text
    assert not Session().fire("pre_tool", given=("ls .env",))
