#!/usr/bin/env python3
"""Prints tcad's peak memory and time on an ONNX file of 2 GB, and on its graph without weights."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A number stands for that many bytes of weights, which are never held in memory.
Message = list[bytes | int]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def integer(tag: int, value: int) -> Message:
    return [varint(tag << 3) + varint(value)]


def nested(tag: int, message: Message) -> Message:
    size = sum(part if isinstance(part, int) else len(part) for part in message)
    return [varint(tag << 3 | 2) + varint(size), *message]


def text(tag: int, value: str) -> Message:
    return nested(tag, [value.encode()])


def value_info(name: str, width: int) -> Message:
    shape = nested(1, text(2, "batch")) + nested(1, integer(1, width))
    return text(1, name) + nested(2, nested(1, integer(1, 1) + nested(2, shape)))


def model(layers: int, width: int, embedded: bool) -> Message:
    """A chain of square fp32 products. Field numbers are those of onnx.proto."""
    external = nested(13, text(1, "location") + text(2, "absent.data")) + integer(14, 1)
    data = nested(9, [4 * width * width]) if embedded else external
    graph: Message = []
    for at in range(layers):
        names = text(1, f"h{at}") + text(1, f"w{at}") + text(2, f"h{at + 1}")
        graph += nested(1, names + text(3, f"/layer{at}/MatMul") + text(4, "MatMul"))
    for at in range(layers):
        graph += nested(5, 2 * integer(1, width) + integer(2, 1) + text(8, f"w{at}") + data)
    graph += nested(11, value_info("h0", width)) + nested(12, value_info(f"h{layers}", width))
    return integer(1, 10) + nested(7, graph) + nested(8, integer(2, 21))


def write(path: Path, message: Message) -> None:
    with path.open("wb") as file:
        for part in message:
            file.write(b"\x3c" * part if isinstance(part, int) else part)
        file.flush()
        os.fsync(file.fileno())


def measure(tool: Path, path: Path, params: int) -> tuple[float, float]:
    """Peak resident megabytes and milliseconds of one run."""
    start = time.perf_counter()
    command = [str(tool), "analyze", str(path), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - start
    if status != 0 or json.loads(report)["params"]["total"] != params:
        raise SystemExit(f"{' '.join(command)} did not report {params} parameters")
    return usage.ru_maxrss * 1024 / 1e6, 1000 * elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin", help="tcad's tools")
    parser.add_argument("--layers", type=int, default=480, help="how many weights")
    parser.add_argument("--width", type=int, default=1024, help="the side of each weight")
    parser.add_argument("--runs", type=int, default=11, help="timed runs on each file")
    arguments = parser.parse_args()
    if min(arguments.layers, arguments.width, arguments.runs) < 1:
        parser.error("--layers, --width and --runs must be at least 1")

    params = arguments.layers * arguments.width**2
    with tempfile.TemporaryDirectory() as folder:
        paths = {kind: Path(folder, f"{kind}.onnx") for kind in ("embedded", "absent")}
        for kind, path in paths.items():
            write(path, model(arguments.layers, arguments.width, kind == "embedded"))
        # The files take turns, so that other load falls on both alike. One round warms caches.
        rounds = [
            [measure(arguments.bin / "tcad", path, params) for path in paths.values()]
            for _ in range(arguments.runs + 1)
        ]
        print("| Weights | File, MB | Peak resident, MB | Median, ms |\n|---|--:|--:|--:|")
        for (kind, path), runs in zip(paths.items(), zip(*rounds[1:], strict=True), strict=True):
            peak = max(memory for memory, _ in runs)
            median = statistics.median(elapsed for _, elapsed in runs)
            print(f"| {kind} | {path.stat().st_size / 1e6:,.2f} | {peak:.0f} | {median:.0f} |")


if __name__ == "__main__":
    main()
