"""Builds small diagrams, runs tcad-opt on them and checks what it says.

A model is a dict (a JSON document), a str (the text of a file), bytes, or a Path. Files are
written to a temporary folder, which is also the working directory of every run.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

_temporary = tempfile.TemporaryDirectory(prefix="tcad-test-")
FOLDER = Path(_temporary.name)
ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs" / "examples"


@dataclass
class Node:
    name: str
    kind: str | None
    after: list[str] | None
    body: list["Node"] | None
    params: dict
    data: dict = field(default_factory=dict)


def node(name, kind, after=None, body=None, **params):
    """A node that follows the one before it, or those named in `after`. A `body` is a subflow's."""
    return Node(name, kind, after, body, params)


def _diagram(nodes, encode, first_port=0, parent="", document=None):
    """A node's id is its path."""
    document = document or {"nodes": [], "edges": []}
    prefix = parent and parent + "/"
    previous = []
    for item in nodes:
        own = prefix + item.name
        saved = encode(item, parent)
        saved["data"] |= {"name": item.name, **item.data}
        document["nodes"].append({"id": own, **saved})
        sources = previous if item.after is None else item.after
        for port, source in enumerate(sources, first_port):
            handle = f"in-{port}" if len(sources) > 1 else "in"
            document["edges"].append(
                {"source": prefix + source, "target": own, "targetHandle": handle}
            )
        _diagram(item.body or [], encode, first_port, own, document)
        previous = [item.name]
    return document


def _web_node(item, parent, data):
    kind = "join" if len(item.after or []) > 1 else "custom"
    return {
        "type": kind if item.body is None else "subflow",
        "parentId": parent or None,
        "data": data,
    }


def _package_data(item):
    return {"package": {"id": item.kind, "version": "0.1.0"}, "params": item.params}


def legacy(features, *nodes):
    """A legacy diagram whose Input `x` is [B, *features]."""

    def encode(item, parent):
        data = {"params": {key: {"value": str(value)} for key, value in item.params.items()}}
        return _web_node(item, parent, data | ({"stereotype": item.kind} if item.kind else {}))

    return _diagram([node("x", "Input", out_features=features), *nodes], encode)


def _project(source, nodes, encode, first_port, manifest):
    params = source if isinstance(source, dict) else {"shape": source}
    document = _diagram([node("x", "core.input", **params), *nodes], encode, first_port)
    return {"manifest": {"schemaVersion": 2, **manifest}, **document}


def package(source, *nodes, **manifest):
    """A package diagram. `source` is the shape of its input `x`, or all of that node's params."""

    def encode(item, parent):
        return _web_node(item, parent, _package_data(item))

    return _project(source, nodes, encode, 0, manifest)


def native(source, *nodes, **manifest):
    """As `package`, in the native editor's encoding."""

    def encode(item, parent):
        return {"type": "custom", "data": {**_package_data(item), "scope": parent}}

    return _project(source, nodes, encode, 1, manifest)


def linear(name, inputs, outputs, after=None, **params):
    """A package diagram's linear layer, by default without a bias."""
    params = {"in_features": inputs, "out_features": outputs, "bias": False} | params
    return node(name, "core.linear", after, **params)


def write(name, content):
    path = FOLDER / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _path_of(model):
    if isinstance(model, Path):
        return model
    return write("model.json" if isinstance(model, dict) else "model", model)


def run(model, *arguments, status=0):
    """Runs tcad-opt, and requires its exit status, which a crash never matches."""
    command = ["tcad-opt", *arguments, str(_path_of(model))]
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{done.stderr}"
    return done


def _analysis(flags, options):
    if options:
        flags += f" options={write('options.json', options).name}"
    return f"--cost-analysis={flags.strip()}"


def render(model, flags="", **options):
    """The report's text. `flags` go to the pass as they are, and `options` by way of a file."""
    return run(model, _analysis(flags, options)).stdout


def analyze(model, flags="", *, passes=(), **options):
    """The JSON report, made after `passes`."""
    done = run(model, *passes, _analysis(f"format=json {flags}", options))
    return Report(json.loads(done.stdout))


def rejects(model, *messages, flags="", **options):
    """Requires a failure with no report and all of `messages`, and returns the diagnostics."""
    done = run(model, _analysis(flags, options), status=1)
    same(done.stdout, "")
    return contains(done.stderr, *messages)


def same(actual, expected, what="the value"):
    """Equality that also tells 1 from 1.0 and from true."""
    assert actual == expected and type(actual) is type(expected), (
        f"{what} is {actual!r}, not {expected!r}"
    )


def contains(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is not in:\n{text}"
    return text


class Report:
    """A JSON report or a part of one. A dotted key reaches into objects and lists."""

    def __init__(self, data):
        self.data = data

    def __getitem__(self, key):
        value = self.data
        while key:
            if isinstance(value, dict) and key in value:
                return value[key]
            first, _, key = key.partition(".")
            value = value[int(first) if isinstance(value, list) else first]
        return value

    def expect(self, values):
        for key, value in values.items():
            same(self[key], value, key)
        return self

    def totals(self, params, macs):
        return self.expect({"params.total": params, "compute.macs": macs})

    def entry(self, key, /, **fields):
        """The one item of the list at `key` that has these fields."""
        found = [item for item in self[key] if fields.items() <= item.items()]
        assert len(found) == 1, f"{len(found)} of {key} have {fields}: {self[key]}"
        return Report(found[0])

    def node(self, path):
        return self.entry("nodes", path=path)

    def shape(self, path):
        """The shape of a node's first result, at the operating point."""
        return self.node(path)["outputs.0.numeric"]


def check_layer(model, shape, params, macs, path="y", **options):
    """Checks one node's result and the model's totals."""
    report = analyze(model, **options).totals(params, macs)
    same(report.shape(path), shape, f"the shape of {path}")
    return report
