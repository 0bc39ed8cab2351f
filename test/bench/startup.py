#!/usr/bin/env python3
"""Prints median whole-process times of tcad-opt, beside stock mlir-opt on empty input."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

REPEAT = """
!x = tensor<8x8xf32>
tcad.model "repeat" {
  %x = tcad.input "x" : !x
  %y = tcad.repeat "layers"(%x) times COUNT : (!x) -> !x {
  ^bb0(%h: !x):
    %w = tcad.weight "weight" : !x
    %out = tcad.matmul "fc"(%h, %w) : (!x, !x) -> !x
    tcad.yield %out : !x
  }
  tcad.yield %y : !x
}
"""

Command = list[str | Path]


def milliseconds(command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)
    elapsed = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} exited with {done.returncode}")
    return 1000 * elapsed


def medians(commands: list[Command], runs: int) -> list[float]:
    """The commands take turns, so that other load falls on all alike. One round warms caches."""
    rounds = [[milliseconds(command) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    example = ROOT / "docs" / "examples" / "small-cnn.json"
    parser.add_argument("models", nargs="*", type=Path, default=[example], metavar="MODEL")
    parser.add_argument("--bin", type=Path, default=ROOT / "build" / "bin", help="tcad's tools")
    parser.add_argument("--mlir-opt", default="/usr/lib/llvm-22/bin/mlir-opt", help="the baseline")
    parser.add_argument("--runs", type=int, default=31, help="timed runs of each command")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    analyze: Command = [arguments.bin / "tcad-opt", "--cost-analysis"]
    commands: dict[str, Command] = {"mlir-opt, empty input": [arguments.mlir_opt]}
    for model in arguments.models:
        shown = model.relative_to(ROOT) if model.is_relative_to(ROOT) else model
        commands[f"tcad-opt, {shown}"] = [*analyze, model]
    with tempfile.TemporaryDirectory() as folder:
        for label, count in [("2", 2), ("10^18", 10**18)]:
            path = Path(folder, f"{count}.mlir")
            path.write_text(REPEAT.replace("COUNT", str(count)))
            commands[f"tcad-opt, a repeat of {label}"] = [*analyze, path]
        times = medians(list(commands.values()), arguments.runs)

    print("| Run | Median, ms | Share of mlir-opt |\n|---|--:|--:|")
    for label, median in zip(commands, times, strict=True):
        print(f"| {label} | {median:.1f} | {median / times[0]:.0%} |")


if __name__ == "__main__":
    main()
