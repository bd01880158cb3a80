"""What a release offered is still offered, and asks no more of its users: routes, MCP tools, commands and settings."""

import copy
from functools import reduce
from operator import getitem

import pytest

from evals.standin import StandIn
from tests.released import surface
from tests.released.frozen import RELEASES, load
from tests.serving import Server

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

# A limit on an input, and which of two is the more generous.
LIMITS = dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), max)
LIMITS |= dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), min)


class Contract:
    """A document's schemas, flattened so that renaming or moving a definition changes nothing."""

    def __init__(self):
        self.offers = set()  # (place, what stands there)
        self.demands = set()  # (place, the input that it requires)
        self.limits = {}
        self.free_text = set()  # the places whose values no list limits

    def add(self, place, schema, document, is_input, within=()):
        self.offers.add((place, "it"))
        if not isinstance(schema, dict):
            return
        if (reference := schema.get("$ref")) and reference not in within:
            target = reduce(getitem, reference.split("/")[1:], document)
            self.add(place, target, document, is_input, (*within, reference))
        self._add_values(place, schema, is_input)
        for inner_place, inner in _parts(place, schema):
            self.add(inner_place, inner, document, is_input, within)

    def _add_values(self, place, schema, is_input):
        values = [*schema.get("enum", []), *([schema["const"]] if "const" in schema else [])]
        self.offers |= {(place, f"the value {value}") for value in values}
        if (kind := schema.get("type")) and (is_input or kind != "null"):
            self.offers.add((place, f"the type {kind}"))
        if is_input and schema.get("type") == "string" and not values:
            self.free_text.add(place)
        required = {(place, f"required {name}") for name in schema.get("required", [])}
        (self.demands if is_input else self.offers).update(required)
        if is_input:
            self.limits |= {(place, name): schema[name] for name in LIMITS if name in schema}

    def broken_by(self, today):
        places = {place for place, _ in self.offers}
        kept = self.limits.keys() & today.limits.keys()
        tighter = [key for key in kept if LIMITS[key[1]](self.limits[key], today.limits[key]) != today.limits[key]]
        freed = {(place, what) for place, what in self.offers if place in today.free_text and "the value" in what}
        return sorted(
            [f"{place} lost {what}" for place, what in self.offers - today.offers - freed]
            + [f"{place} gained {what}" for place, what in today.demands - self.demands if place in places]
            + [f"{place} has a tighter {name}" for place, name in tighter]
        )


def _parts(place, schema):
    for key in ("anyOf", "oneOf", "allOf"):
        yield from ((place, option) for option in schema.get(key, []))
    yield from ((f"{place}.{name}", field) for name, field in schema.get("properties", {}).items())
    for key in ("items", "additionalProperties", "contentSchema"):
        if isinstance(schema.get(key), dict):
            yield f"{place}[]", schema[key]


def of_routes(document):
    contract = Contract()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for place, schema, is_input in _schemas_of(operation):
                contract.add(f"{method.upper()} {path}{place}", schema, document, is_input)
    return contract


def _schemas_of(operation):
    body = operation.get("requestBody", {})
    inputs = {f"{each['in']}:{each['name']}": each for each in operation.get("parameters", [])} | {"body": body}
    yield "", {"required": [name for name, each in inputs.items() if each.get("required")]}, True
    yield from ((f" {name}", each["schema"], True) for name, each in inputs.items() if "schema" in each)
    yield from ((f" body {media}", each.get("schema"), True) for media, each in body.get("content", {}).items())
    for status, response in operation["responses"].items():
        yield f" {status}", None, False
        for name, each in (response.get("content", {}) | response.get("headers", {})).items():
            yield f" {status} {name}", each.get("schema") or each.get("itemSchema"), False


def of_inputs(schemas):
    contract = Contract()
    for name, schema in schemas.items():
        contract.add(name, schema, schema, is_input=True)
    return contract


@pytest.fixture(scope="module")
def api(deploy):
    with (
        StandIn() as standin,
        deploy("embedded", standin) as deployment,
        Server(deployment.settings()) as server,
        server.client() as client,
    ):
        yield client


def test_no_route_parameter_field_value_or_response_goes_away(release, api):
    assert of_routes(load(release, "openapi")).broken_by(of_routes(api.get("/openapi.json").json())) == []


def test_no_mcp_tool_or_argument_goes_away(release, api):
    then, now = (
        of_inputs({tool["name"]: tool["inputSchema"] for tool in tools})
        for tools in (load(release, "tools"), surface.tools(api))
    )
    assert then.broken_by(now) == []


def test_no_command_argument_or_flag_goes_away(release):
    assert of_inputs(load(release, "commands")).broken_by(of_inputs(surface.commands())) == []


def test_no_setting_goes_away(release):
    then, now = (of_inputs({"settings": schema}) for schema in (load(release, "settings"), surface.settings()))
    assert then.broken_by(now) == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda paths, _: paths.pop("/info"), "GET /info lost it"),
        (lambda paths, _: paths["/research"]["post"]["responses"].pop("202"), "POST /research 202 lost it"),
        (lambda paths, _: paths["/threads"]["get"]["parameters"].clear(), "query:limit lost it"),
        (lambda paths, _: paths["/threads"]["get"]["parameters"][0].update(required=True), "gained required query:"),
        (lambda _, types: types["Claim"]["properties"].pop("support"), "claims[].support lost it"),
        (lambda _, types: types["Claim"]["required"].remove("text"), "claims[] lost required text"),
        (lambda _, types: types["ResearchRequest"]["required"].append("words"), "gained required words"),
        (lambda _, types: types["ResearchRequest"]["properties"]["depth"]["enum"].pop(), "lost the value deep"),
        (lambda _, types: types["ResearchRequest"]["properties"]["query"].update(maxLength=9), "tighter maxLength"),
    ],
)
def test_the_comparison_notices_a_break(release, change, complaint):
    document = load(release, "openapi")
    changed = copy.deepcopy(document)
    change(changed["paths"], changed["components"]["schemas"])
    assert any(complaint in each for each in of_routes(document).broken_by(of_routes(changed)))
