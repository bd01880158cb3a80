"""What the importable version of the product offers its users, beside its routes: MCP tools, commands and settings."""

import json
import re
from typing import get_type_hints

from pydantic import TypeAdapter
from typer.main import get_command

from app.cli.main import cli
from app.settings import Settings, variable_name


def tools(api):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    answer = api.post("/mcp", json=listing, headers={"Accept": "application/json, text/event-stream"})
    return json.loads(re.search(r"\{.*\}", answer.text)[0])["result"]["tools"]


def commands():
    """Each command's arguments and flags, as a JSON Schema of what may be typed."""
    return dict(_commands("deepresearch", get_command(cli)))


def settings():
    """A JSON Schema of the settings, by the names of their variables."""
    schema = Settings.model_json_schema(by_alias=False)
    return schema | {"properties": {variable_name(name): each for name, each in schema["properties"].items()}}


def _commands(name, command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    typed = {f"argument {place}": each for place, each in enumerate(arguments, 1)}
    typed |= {flag: each for each in options for flag in (*each.opts, *each.secondary_opts)}
    hints = get_type_hints(command.callback) if command.callback else {}
    properties = {flag: TypeAdapter(hints[each.name]).json_schema() for flag, each in typed.items()}
    yield name, {"properties": properties, "required": [flag for flag, each in typed.items() if each.required]}
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)
