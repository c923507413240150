"""Secrets reach the tests, and no file of the run."""

import json
import shlex

import pytest
from driver import PYTEST, PYTHON, Driver, Run

TOKEN = "hf_x7Qm2LkP9vRt4WzB8nYc"
OTHER = "sk-4fJ8dN2qTz6Vb1Xw"

LEAKY = """
import logging, os, subprocess, sys
import pytest

TOKEN = os.environ["HF_TOKEN"]

def test_gets_the_value():
    assert len(TOKEN) == 23 and TOKEN.startswith("hf_x")

def test_fails():
    print("logging in with", TOKEN)
    logging.warning("%r", os.environ)
    raise RuntimeError(f"{TOKEN} was refused")

def test_skips():
    pytest.skip(f"{TOKEN} has expired")

@pytest.mark.parametrize("token", [TOKEN])
def test_dies(token):
    print("last words:", token, flush=True)
    os.abort()

def test_child_dies():
    code = "import os, sys; print(sys.argv, flush=True); os.abort()"
    subprocess.run([sys.executable, "-c", code, f"--credential={TOKEN}"], check=True)

@pytest.mark.parametrize("token", [TOKEN])
def test_after_the_death(token):
    pass
"""
DIES = "leaky.py::test_dies[{secret:HF_TOKEN_OF_leaky}]"


def outcomes(mark: str) -> dict[str, str]:
    return {
        "leaky.py::test_gets_the_value": "passed",
        "leaky.py::test_fails": "failed",
        "leaky.py::test_skips": "skipped",
        f"leaky.py::test_dies[{mark}]": "crashed",
        "leaky.py::test_child_dies": "crashed",
        f"leaky.py::test_after_the_death[{mark}]": "passed",
    }


def assert_kept(run: Run, *secrets: str) -> None:
    """Not even half of a secret is in a file, or on the screen."""
    files = {path: path.read_bytes() for path in run.folder.rglob("*") if path.is_file()}
    assert run.file("report.html") in files
    for secret in secrets:
        for half in (secret[: len(secret) // 2 + 1], secret[len(secret) // 2 - 1 :]):
            assert [path.name for path, data in files.items() if half.encode() in data] == []
            assert half not in run.output


def logs(run: Run) -> str:
    return "".join(path.read_text() for path in sorted(run.folder.glob("output/*.log")))


def suite(rankwatch: Driver, **keys) -> str:
    entry = {"name": "leaky", "command": [*PYTEST, "leaky.py"], **keys}
    rankwatch.write({"leaky.py": LEAKY, "suite.yaml": json.dumps({"entries": [entry]})})
    return "suite.yaml"


@pytest.mark.parametrize("source", ["environment", "suite", "command", "mpirun"])
def test_secret_is_in_no_file(rankwatch: Driver, source: str) -> None:
    keys, under = {}, ()
    mark = "{secret:HF_TOKEN}" if source == "environment" else "{secret:HF_TOKEN_OF_leaky}"
    if source == "environment":
        rankwatch.environment["HF_TOKEN"] = TOKEN
    elif source == "command":
        keys["command"] = ["env", f"HF_TOKEN={TOKEN}", *PYTEST, "leaky.py"]
    else:
        keys["env"] = {"HF_TOKEN": TOKEN}
    if source == "mpirun":
        keys |= {"ranks": 2, "wireup": "mpi"}
        under = ("mpirun", "-n", "2")
    run = rankwatch.run(suite(rankwatch, **keys), under=under)
    assert (run.status, run.outcomes, set(run.causes)) == (1, outcomes(mark), {"abort"})
    assert_kept(run, TOKEN)
    assert f"last words: {mark}" in run.findings[0]["last_output"]
    assert f"--credential={mark}" in run.findings[-1]["command"]

    before = run.file("report.json").read_bytes()
    assert rankwatch("report", run.folder).status == 0
    assert run.file("report.json").read_bytes() == before


def test_reproduce_takes_the_secret_from_the_shell(rankwatch: Driver) -> None:
    run = rankwatch.run(suite(rankwatch, env={"HF_TOKEN": TOKEN}), "--filter", "test_dies")
    line = run.finding["reproduce"]
    assert line.startswith('HF_TOKEN="${HF_TOKEN_OF_leaky:?}" rankwatch run ')
    assert "CRASHED" not in rankwatch.bare("sh", "-c", line).output
    again = rankwatch.bare("sh", "-c", f"export HF_TOKEN_OF_leaky={TOKEN}; {line}")
    assert again.status == 1
    assert "CRASHED    leaky.py::test_dies[{secret:HF_TOKEN}]" in again.stdout


def test_rerun_finds_the_secret_again_or_asks_for_it(rankwatch: Driver) -> None:
    first = rankwatch.run(suite(rankwatch, env={"HF_TOKEN": TOKEN}), "--filter", "test_dies")
    from_suite = rankwatch.run("--rerun-failed", first.folder)
    assert from_suite.outcomes == {DIES: "crashed"}
    assert_kept(from_suite, TOKEN)
    assert rankwatch("run", "--resume", first.folder).status == 1
    assert (
        rankwatch("run", "--resume", first.folder, "suite.yaml", "--filter", "test_dies").status
        == 1
    )

    (rankwatch.directory / "suite.yaml").unlink()
    rankwatch.environment["HF_TOKEN"] = OTHER
    for option in ("--rerun-failed", "--resume"):
        refused = rankwatch("run", option, first.folder)
        assert refused.status == 2
        assert "secret HF_TOKEN_OF_leaky was not stored: export it" in refused.stderr
    rankwatch.environment["HF_TOKEN_OF_leaky"] = TOKEN
    assert rankwatch.run("--rerun-failed", first.folder).outcomes == {DIES: "crashed"}


def test_rerun_gives_no_entry_the_secret_of_another(rankwatch: Driver) -> None:
    def write(*names: str) -> None:
        command = ["sh", "-c", 'echo "$DB_PASSWORD" > "$0"; test "$0" != b']
        entries = [
            {"name": name, "command": [*command, name], "env": {"DB_PASSWORD": f"value-of-{name}"}}
            for name in names
        ]
        rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})

    write("a", "b")
    first = rankwatch.run("suite.yaml")
    write("new", "a", "b")
    (rankwatch.directory / "b").unlink()
    assert rankwatch.run("--rerun-failed", first.folder).outcomes == {"b": "failed"}
    assert (rankwatch.directory / "b").read_text() == "value-of-b\n"


def test_rerun_takes_no_inherited_secret_for_a_typed_one(rankwatch: Driver) -> None:
    rankwatch.environment["HF_TOKEN"] = TOKEN
    typed = rankwatch.run("--", "env", "HF_TOKEN=invalid-token-1", "false")
    refused = rankwatch("run", "--rerun-failed", typed.folder)
    assert refused.status == 2
    assert "secret HF_TOKEN_OF_COMMAND was not stored" in refused.stderr
    expanded = rankwatch.run("--", "env", f"HF_TOKEN={TOKEN}", "false")
    assert rankwatch.run("--rerun-failed", expanded.folder).outcomes == expanded.outcomes


@pytest.mark.parametrize("program", ["exec printenv HF_TOKEN", "printenv HF_TOKEN; true"])
def test_secret_that_a_script_hands_to_a_program(rankwatch: Driver, program: str) -> None:
    rankwatch.write({"token": TOKEN})
    run = rankwatch.run("--", "sh", "-c", f"export HF_TOKEN=$(cat token); {program}")
    assert logs(run) == "{secret:HF_TOKEN}\n"


@pytest.mark.parametrize("tier", ["trace", "passive"])
@pytest.mark.parametrize("framework", ["pytest", "command"])
def test_secret_that_a_script_exports(rankwatch: Driver, tier: str, framework: str) -> None:
    script = f'export HF_TOKEN=$(cat token); exec {shlex.join(PYTEST)} leaky.py -k "fails or child"'
    rankwatch.write({"leaky.py": LEAKY, "token": TOKEN, "ci.sh": script})
    run = rankwatch.run("--witness", tier, "--framework", framework, "--", "sh", "ci.sh")
    assert run.status == 1
    assert "{secret:HF_TOKEN} was refused" in logs(run)
    assert_kept(run, TOKEN)


def test_secrets_that_only_a_dead_child_had(rankwatch: Driver) -> None:
    test = """
import os, subprocess, sys, pytest

def secret(name):
    return open(name).read()

@pytest.mark.parametrize("word", ["token-abc123"])
def test_server(word):
    code = "import os; print(os.environ['DB_PASSWORD'], flush=True); os.abort()"
    command = [sys.executable, "-c", code, "--api-key", secret("key"), "--token", word]
    assert os.spawnve(os.P_WAIT, command[0], command, {"DB_PASSWORD": secret("password")}) == 0
"""
    rankwatch.write({"server.py": test, "key": OTHER, "password": TOKEN})
    run = rankwatch.run("--", *PYTEST, "server.py")
    assert run.outcomes == {"server.py::test_server[token-abc123]": "crashed"}
    assert run.finding["command"][-4:] == [
        "--api-key",
        "{secret:API_KEY}",
        "--token",
        "{secret:TOKEN}",
    ]
    assert_kept(run, TOKEN, OTHER)


def test_output_that_comes_a_byte_at_a_time(rankwatch: Driver) -> None:
    rankwatch.environment["HF_TOKEN"] = TOKEN
    code = """
import os, time
for byte in b"<%s> and h" % os.environb[b"HF_TOKEN"]:
    os.write(1, bytes([byte]))
    time.sleep(0.005)
"""
    assert logs(rankwatch.run("--", PYTHON, "-c", code)) == "<{secret:HF_TOKEN}> and h"


def test_cuts_leave_no_part_of_a_secret(rankwatch: Driver) -> None:
    rankwatch.environment["HF_TOKEN"] = TOKEN
    # The entry's name ends inside the secret, and the last words start inside it.
    code = "import os, sys; os.write(1, 9 * sys.argv[2].encode() + b'.' * 8146); os.abort()"
    rankwatch.write({"cut.py": code})
    run = rankwatch.run("--", PYTHON, "cut.py", "x" * 27, TOKEN)
    assert "left out]\n{secret:HF_TOKEN}..." in run.finding["last_output"]
    assert_kept(run, TOKEN)


def test_exec_masks_its_files_and_leaves_the_streams(rankwatch: Driver) -> None:
    rankwatch.environment["HF_TOKEN"] = TOKEN
    code = "import os, sys; print(*sys.argv[1:], flush=True); os.abort()"
    run = rankwatch.exec("--", PYTHON, "-c", code, TOKEN, f"https://ci:{OTHER}@pypi.example")
    assert run.stdout == f"{TOKEN} https://ci:{OTHER}@pypi.example\n"
    assert run.causes == ["abort"]
    assert_kept(Run(run.status, "", run.stderr, run.folder), TOKEN, OTHER)


def test_dry_run_shows_no_secret(rankwatch: Driver) -> None:
    shown = rankwatch("run", "--dry-run", suite(rankwatch, env={"HF_TOKEN": TOKEN}))
    assert "HF_TOKEN={secret:HF_TOKEN_OF_leaky}" in shown.stdout
    assert TOKEN not in shown.output


def test_plain_passwords_and_settings_leave_the_verdict_alone(rankwatch: Driver) -> None:
    test = "import os\ndef test_postgres():\n    print('postgres 131072', flush=True); os.abort()\n"
    rankwatch.write({"postgres.py": test})
    plain = rankwatch.run("--", *PYTEST, "postgres.py")
    rankwatch.environment |= {"PGPASSWORD": "postgres", "MAX_NUM_TOKENS": "131072"}
    rankwatch.environment |= {"DB_PASSWORD": "python", "REDIS_PASSWORD": "pytest"}
    run = rankwatch.run("--", *PYTEST, "postgres.py")
    assert run.outcomes == {"postgres.py::test_postgres": "crashed"}
    for field in ("cause", "signature", "python_stack"):
        assert run.finding[field] == plain.finding[field]
    assert "{secret:PGPASSWORD} 131072" in run.finding["last_output"]


def test_plain_password_leaves_paths_and_ids_alone(rankwatch: Driver) -> None:
    rankwatch.environment["PGPASSWORD"] = "postgres"
    test = """
import os, pytest
@pytest.mark.parametrize("url", ["db://user:password@host"])
def test_url(url):
    os.abort()
"""
    rankwatch.write({"postgres.py": test, "postgres.sh": "false"})
    assert rankwatch.run("--", "sh", "postgres.sh").outcomes == {"sh postgres.sh": "failed"}
    assert list(rankwatch.run("--", "echo", "postgres").outcomes) == ["echo {secret:PGPASSWORD}"]
    name = "postgres.py::test_url[db://user:password@host]"
    run = rankwatch.run("--", *PYTEST, name)
    assert run.finding["reproduce"].endswith(f" -m pytest '{name}'")
    assert rankwatch.run("--rerun-failed", run.folder).outcomes == {name: "crashed"}


@pytest.mark.usefixtures("core_files")
def test_summary_of_a_core_shows_no_secret(rankwatch: Driver) -> None:
    rankwatch.environment["HF_TOKEN"] = TOKEN
    run = rankwatch.run("--keep-cores", "1G", "--", "sh", "-c", "kill -ABRT $$", TOKEN)
    [core] = run.folder.glob("cores/*")
    summary = rankwatch("core", core).stdout
    assert "{secret:HF_TOKEN}" in summary
    assert TOKEN not in summary


def test_users_add_and_exempt_names(rankwatch: Driver) -> None:
    rankwatch.environment |= {"CORP_LOGIN": OTHER, "DEMO_TOKEN": TOKEN}
    rankwatch.environment["RANKWATCH_MASK"] = "CORP_*, !DEMO_TOKEN"
    run = rankwatch.run("--", "sh", "-c", "echo $CORP_LOGIN $DEMO_TOKEN")
    assert logs(run) == f"{{secret:CORP_LOGIN}} {TOKEN}\n"


def test_secret_in_a_googletest_message(rankwatch: Driver) -> None:
    value = "GoogleTest catches this"  # The text of the exception that Plain.Throws throws.
    rankwatch.environment["DB_PASSWORD"] = value
    run = rankwatch.run("--", "bin/gtest_shapes", "--gtest_filter=Plain.Throws")
    [test] = run.report["tests"]
    assert "{secret:DB_PASSWORD}" in test["message"] + test["details"]
    assert_kept(run, value)


def test_secret_under_stress(rankwatch: Driver) -> None:
    arguments = ("--count=3", "--filter=test_dies", suite(rankwatch, env={"HF_TOKEN": TOKEN}))
    run = rankwatch.start("stress", *arguments).finish()
    assert run.outcomes == {DIES: "crashed"}
    assert "last words: {secret:HF_TOKEN_OF_leaky}" in run.findings[0]["last_output"]
    assert_kept(run, TOKEN)


def test_secret_in_the_error_of_a_probe(rankwatch: Driver) -> None:
    rankwatch.write({"torch.py": "import os; raise RuntimeError(os.environ['HF_TOKEN'])"})
    env = {"HF_TOKEN": TOKEN, "PYTHONPATH": str(rankwatch.directory)}
    run = rankwatch.run(suite(rankwatch, env=env, requires={"nccl": ">=2"}))
    assert "RuntimeError: {secret:HF_TOKEN_OF_leaky}" in run.report["tests"][0]["message"]
    assert_kept(run, TOKEN)

    rankwatch.environment |= env
    for command in (("run", "--dry-run", "suite.yaml"), ("doctor", "--python", PYTHON)):
        shown = rankwatch(*command).output
        assert "RuntimeError: {secret:HF_TOKEN" in shown
        assert TOKEN not in shown


@pytest.mark.parametrize(
    "arguments",
    [
        ("python3", "train.py", TOKEN),
        ("python3", "train.py", "--token", OTHER),
        ("--", f"API_TOKEN={OTHER}", "true"),
        ("suite.yaml",),
    ],
    ids=["inherited", "option", "assignment", "suite"],
)
def test_refusal_shows_no_secret(rankwatch: Driver, arguments: tuple[str, ...]) -> None:
    rankwatch.environment["HF_TOKEN"] = TOKEN
    entries = [{"command": [f"API_TOKEN={OTHER}", "true"]}]
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})
    refused = rankwatch("run", *arguments)
    assert refused.status == 2
    assert "{secret:" in refused.stderr
    assert TOKEN[:9] not in refused.output
    assert OTHER[:9] not in refused.output


def test_refusal_of_equal_entries_shows_no_secret(rankwatch: Driver) -> None:
    entries = [{"command": f"echo --index-url https://oauth2:{OTHER}{OTHER}@example.org"}] * 2
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})
    refused = rankwatch("run", "suite.yaml")
    assert "has the same name" in refused.stderr
    assert OTHER[:9] not in refused.output


def test_refusal_keeps_its_own_words(rankwatch: Driver) -> None:
    assert "no option '--token'\nUsage:" in rankwatch("run", "--token").stderr
