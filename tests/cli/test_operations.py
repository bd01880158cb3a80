import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from app.cli.main import cli
from app.settings import Settings, variable_name
from evals.harness import ROOT, free_port
from evals.standin import PAGES


def verdicts(finished):
    return {name: verdict for verdict, name in re.findall(r"^(\w+) +(.+?)  ", finished.out, re.M)}


def test_help_loads_no_heavy_library():
    script = "import sys; from app.cli.main import cli; cli(['--help'], standalone_mode=False); print(*sys.modules)"

    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout

    assert "doctor" in printed
    assert not {"pydantic", "sqlalchemy", "fastapi", "httpx", "langgraph", "rich"} & set(printed.split())


def test_version_is_the_package_version(deepresearch):
    assert deepresearch("--version").out == f"deepresearch {version('deepresearch')}\n"


def test_graph_is_mermaid_down_to_the_researcher(deepresearch):
    printed = deepresearch("graph").out

    assert "graph TD" in printed
    assert "subgraph researcher" in printed


def test_wrong_setting_is_named(deepresearch):
    finished = deepresearch("migrate", RESEARCH_CONCURRENCY="many")

    assert finished.code == 2
    assert "RESEARCH_CONCURRENCY" in finished.error


def test_worker_says_what_it_needs(deepresearch):
    assert "DATABASE_URL and REDIS_URL" in deepresearch("worker").error


def test_key_is_printed_alone_and_never_again(deepresearch, deployment):
    def run(*arguments):
        return deepresearch(*arguments, **deployment.environment)

    assert run("migrate").code == 0
    [key] = run("keys", "create", "acme").out.splitlines()
    listed = run("keys", "list").out
    key_id, _, revoked, tenant = listed.splitlines()[1].split()

    assert (revoked, tenant) == ("-", "acme")
    assert key not in listed
    assert run("keys", "revoke", key_id).code == 0
    assert "No active key" in run("keys", "revoke", key).error


def test_doctor_passes_a_sound_deployment_with_one_call_for_each_model(deepresearch, production, standin):
    standin.respond = lambda request: '{"ok": true}'
    deepresearch("migrate", **production.environment)

    finished = deepresearch(
        "doctor", **production.environment, RESEARCH_READER__MODEL="small", RESEARCH_DOCS_DIR=str(PAGES)
    )

    names = ("database", "redis", "model (planner, writer, checker)", "model (reader)", "tavily", "docs")
    assert finished.code == 0
    assert verdicts(finished).items() >= dict.fromkeys(names, "ok").items()
    assert sorted(call.request["model"] for call in standin.meter.calls("chat")) == ["small", "stand-in"]


@pytest.mark.parametrize(
    ("listed", "verdict", "said"), [("deu osd eng", "ok", "in eng, deu"), (None, "warn", "apt install tesseract-ocr")]
)
def test_doctor_says_whether_scans_can_be_read(deepresearch, standin, tmp_path, listed, verdict, said):
    standin.respond = lambda request: '{"ok": true}'
    if listed:
        (tmp_path / "tesseract").write_text(f"#!/bin/sh\nprintf '%s\\n' Languages: {listed}")
        (tmp_path / "tesseract").chmod(0o755)

    finished = deepresearch("doctor", PATH=str(tmp_path), RESEARCH_DOCS_DIR=str(PAGES))

    assert (finished.code, verdicts(finished)["ocr"]) == (0, verdict)
    assert said in " ".join(finished.out.split())


def test_doctor_tells_every_failure_with_its_cure(deepresearch, production, standin):
    standin.script("chat", status=401)
    standin.script("search", status=401)

    finished = deepresearch("doctor", **production.environment | {"REDIS_URL": f"redis://127.0.0.1:{free_port()}"})

    assert finished.code == 1
    assert verdicts(finished).items() >= dict.fromkeys(("database", "redis", "model", "tavily"), "FAIL").items()
    for cure in ("deepresearch migrate", "REDIS_URL", "OPENAI_API_KEY", "TAVILY_API_KEY"):
        assert cure in finished.out
    assert production.environment["OPENAI_API_KEY"] not in finished.out + finished.err


@pytest.mark.parametrize("command", [*(each.callback.__name__ for each in cli.registered_commands), "keys"])
def test_manual_has_every_command_and_flag(deepresearch, command):
    manual = (ROOT / "docs/getting-started.md").read_text()

    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", deepresearch(command, "--help").out, re.M)

    assert f"deepresearch {command}" in manual
    assert [flag for flag in flags if flag not in manual] == []


def test_example_settings_all_exist():
    example, compose = (ROOT / ".env.example").read_text(), (ROOT / "docker-compose.yml").read_text()
    known = {*map(variable_name, Settings.model_fields), *re.findall(r"\$\{(\w+)", compose)}

    named = re.findall(r"^(?:# )?([A-Z_]+?)(?:__\w+)?=", example, re.M) + re.findall(r"RESEARCH_\w+", compose)

    assert set(named) - known == set()


def test_a_keys_limits_are_set_shown_and_lifted(deepresearch, embedded):
    def run(*arguments):
        return deepresearch("keys", *arguments, **embedded.environment)

    run("create", "acme", "--read-only", "--monthly-usd", "50")
    assert "acme  (read-only; $0.00 of $50.00 this month)" in run("list").out
    assert "$50.00 this month; 0 of 2,000,000 tokens" in run("cap", "acme", "--monthly-tokens", "2000000").out
    assert "from 0 to" in run("cap", "acme", "--monthly-usd", "inf").error
    assert run("cap", "acme", "--remove").out.endswith("acme: read-only.\n")
