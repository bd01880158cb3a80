"""Freezes what a release stores and offers, in a folder named for its commit, which the tests here then find.

    uv run python tests/released/freeze.py CHECKOUT

It runs that checkout's own code and libraries, on the checkout's stand-in for a model. A folder is never edited.
"""

import io
import json
import lzma
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import surface
from httpx_sse import connect_sse

from evals.harness import ROOT, Deployment, Postgres, Redis, wait_until
from evals.standin import PAGES, Corpus, StandIn
from tests.serving import Client

TWO_QUESTIONS = "Which setting aborts a statement that waits too long for a lock? How is an asyncio task cancelled?"
UPLOAD = b"# Quay handbook\n\nThe Orla quay crane lifts containers of up to 41 tonnes, and is inspected every spring.\n"
SETTLING_SECONDS = 2  # for the branches that are not held to reach their checkpoints


def main(checkout):
    if checkout != ROOT:
        command = ["uv", "run", "--locked", "--project", checkout, "python", __file__, checkout]
        sys.exit(subprocess.run(command, env=os.environ | {"PYTHONPATH": str(checkout)}).returncode)
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=checkout, text=True).strip()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, commit)
        folder.mkdir()
        freeze_embedded(folder, Path(scratch))
        freeze_production(folder, Path(scratch))
        save(folder / "commands.json.xz", surface.commands())
        save(folder / "settings.json.xz", surface.settings())
        print(shutil.copytree(folder, Path(__file__).with_name(commit)))


def freeze_embedded(folder, scratch):
    with StandIn(corpus=corpus()) as standin, Deployment(scratch, standin.environment) as deployment:
        with Client(deployment.start().url) as api:
            save(folder / "openapi.json.xz", api.get("/openapi.json").json())
            save(folder / "tools.json.xz", surface.tools(api))
        save(folder / "embedded.json.xz", fill(deployment, standin))
    with tarfile.open(folder / "embedded.tar.xz", "w:xz") as archive:
        for path in sorted((scratch / "data").iterdir()):
            if path.exists() and not path.name.endswith(("-wal", "-shm")):
                archive_database(archive, path)


def archive_database(archive, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    entry = tarfile.TarInfo(path.name)
    entry.size = path.stat().st_size
    archive.addfile(entry, io.BytesIO(path.read_bytes()))


def freeze_production(folder, scratch):
    with StandIn(corpus=corpus()) as standin, Postgres(durable=False) as postgres, Redis() as redis:
        servers = {"DATABASE_URL": postgres.url(), "REDIS_URL": redis.url(), "RESEARCH_WORKER_METRICS_PORT": "0"}
        with Deployment(scratch, standin.environment | servers) as deployment:
            deployment.start()
            save(folder / "production.json.xz", fill(deployment, standin))
        pg_dump = Path(postgres.command[0]).with_name("pg_dump")
        dump = subprocess.check_output([pg_dump, "--inserts", "--no-owner", "--no-privileges", postgres.url()])
    # These lines are for psql alone, or for one version of the server.
    dump = re.sub(rb"(?m)^(?:\\(?:un)?restrict \w+|SET \w+_timeout = 0;)$", b"", dump)
    (folder / "production.sql.xz").write_bytes(lzma.compress(dump))


def corpus():
    """With addresses that are no port of this machine's. A search brings their text, so none is fetched."""
    articles = Corpus.from_folder(PAGES).articles.values()
    return Corpus(replace(each, url=f"https://manuals.example/{each.name}") for each in articles)


def fill(deployment, standin):
    """Stores one of everything. Gives the keys, the threads' paths, and what the API answered about them."""
    key, revoked = (deployment.run("keys", "create", "harbour").stdout.strip() for _ in range(2))
    deployment.run("keys", "revoke", revoked).check_returncode()
    with Client(deployment.processes[-1].url, key) as api:
        api.post("/collections/handbooks/documents", files={"file": ("quay.md", UPLOAD)}).raise_for_status()
        first = {"query": f"Calculate the total. {TWO_QUESTIONS}", "metadata": {"order": "17"}}
        schema = {"type": "object", "properties": {"setting": {"type": "string"}}}
        threads = {
            "finished": api.post("/research", json=first, headers={"Idempotency-Key": "first"}).headers["Location"],
            "data": api.start(output_schema=schema),
            "clarification": api.start(f"Which XQZ is meant? {api.question}"),
            "plan": api.start(TWO_QUESTIONS, approve=["plan"]),
            "findings": api.start(TWO_QUESTIONS, approve=["findings"]),
        }
        for path in threads.values():
            api.settled(path)
        threads |= {phase: held_in(phase, api, standin) for phase in ("researching", "reporting")}
        answers = {path: api.get(path).raise_for_status().json() for path in paths_to_read(api, threads)}
        events = {path: events_so_far(api, path, answers[path]["last_event_id"]) for path in threads.values()}
    return {"key": key, "revoked": revoked, "first": first, "threads": threads, "answers": answers, "events": events}


def held_in(phase, api, standin):
    """A thread with one call to the model answered in this phase, and the next ones left hanging until the kill."""
    path = api.start(TWO_QUESTIONS, depth="standard", approve=["plan"])
    api.settled(path)
    held = standin.script("chat", match=lambda _: api.get(path).json()["phase"] == phase, skip=1, hang=True)
    api.post(f"{path}/messages", json={"approve": True}).raise_for_status()
    wait_until(lambda: held.taken, f"a call while {phase}")
    time.sleep(SETTLING_SECONDS)
    held.times = len(held.taken)
    return path


def paths_to_read(api, threads):
    yield from ("/collections", "/collections/handbooks/documents", "/webhooks/secret", "/threads?metadata.order=17")
    for path in threads.values():
        yield from (path, f"{path}/messages")
        if report := api.get(path).json()["report"]:
            yield f"{path}/report"
            yield from (f"{path}/sources/{source['id']}" for source in report["sources"])


def events_so_far(api, path, last):
    """The stream of an unfinished thread stays open."""
    with connect_sse(api, "GET", f"{path}/events") as stream:
        events = ([int(each.id), each.event, each.json()] for each in stream.iter_sse() if each.data)
        return list(islice(events, last))


def save(path, value):
    path.write_bytes(lzma.compress(json.dumps(value, indent=1).encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
