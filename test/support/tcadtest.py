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


def close(actual, expected, what="the value", within=1e-9):
    """Equality up to a relative error."""
    assert actual is not None and abs(actual - expected) <= within * abs(expected), (
        f"{what} is {actual!r}, not within {within} of {expected!r}"
    )


def block(name, kind, graph=None, /, **params):
    """A node of a TensorCAD design."""
    return {"id": name, "type": kind, "params": params} | ({"graph": graph} if graph else {})


def _chain(first, blocks, last):
    """The edges from the port `first` through each block to the port `last`."""
    edges = []
    for item in blocks:
        takes = "ids" if item["type"] == "embedding" else "x"
        gives = {"repeat": "x", "topk_router": "weights"}.get(item["type"], "y")
        edges.append([first, f"{item['id']}:{takes}"])
        first = f"{item['id']}:{gives}"
    return [*edges, [first, last]]


def repeat(name, count, *blocks, shape="B T D"):
    """A design's `repeat` around a chain of blocks."""
    ends = [block(f"_{end}", f"boundary_{end}", ports={"x": shape}) for end in ("in", "out")]
    graph = {"nodes": [ends[0], *blocks, ends[1]], "edges": _chain("_in:x", blocks, "_out:x")}
    return block(name, "repeat", graph, count=count)


def wired(nodes, edges, symbols=None, **keys):
    """A design with edges such as "a:y b:x". Unless `symbols` says otherwise, T is 16."""
    graph = {"nodes": nodes, "edges": [e.split() if isinstance(e, str) else e for e in edges]}
    symbols = {"T": {"kind": "runtime", "default": 16}} | (symbols or {})
    return {"version": 1, "meta": {"name": "test"}, "symbols": symbols, "graph": graph} | keys


def design(*blocks, shape="B T D", dtype="bf16", symbols=None, **keys):
    """A design that chains `blocks` from the input `x` to the output `out`. D is 64 by default."""
    nodes = [block("x", "input", shape=shape, dtype=dtype), *blocks, block("out", "output")]
    return wired(nodes, _chain("x:x", blocks, "out:x"), {"D": 64} | (symbols or {}), **keys)


def projection(name, inputs="D", outputs="D", **params):
    """A design's linear layer."""
    return block(name, "linear", in_features=inputs, out_features=outputs, **params)


def attention(name="attn", kind="gqa_attention", **params):
    """A design's attention block, by default with two heads of 32."""
    sizes = {"d_model": "D", "heads": 2, "kv_heads": 2, "head_dim": 32}
    return block(name, kind, **sizes | params)


def language_model(symbols=None, layer=None, **keys):
    """A decoder of L = 2 layers with D = 64, two heads of 32, F = 128 and V = 256.

    A layer has 4 * 64 * 64 + 3 * 64 * 128 + 2 * 64 = 41,088 weights. With two tables of 16,384 and
    the last norm, that makes 115,008.
    """
    body = attention("block", "transformer_block", **{"ffn_hidden": "F"} | (layer or {}))
    return design(
        block("embed", "embedding", vocab="V", dim="D"),
        repeat("layers", "L", body),
        block("norm", "rmsnorm", dim="D"),
        block("head", "lm_head", vocab="V", dim="D"),
        shape="B T",
        dtype="int64",
        symbols={"L": 2, "F": 128, "V": 256} | (symbols or {}),
        **keys,
    )


def tcad(*arguments, status=0):
    """Runs tcad, and requires its exit status. A dict among the arguments becomes a file."""
    command = ["tcad"]
    for at, item in enumerate(arguments):
        command.append(str(write(f"model{at}.json", item) if isinstance(item, dict) else item))
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == status, (
        f"{command} exited with {done.returncode}:\n{done.stdout[:2000]}{done.stderr}"
    )
    return done


def ask(*arguments, status=0):
    """What tcad answers in JSON."""
    return Report(json.loads(tcad(*arguments, "--json", status=status).stdout))


def findings(model, *arguments, status=0):
    """The findings of `tcad validate`, each as (rule, severity, path)."""
    found = ask("validate", model, *arguments, status=status)["findings"]
    return [(item["rule"], item["severity"], item.get("path", "")) for item in found]
