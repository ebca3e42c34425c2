"""Times whole models in stock ONNX Runtime and with normpack's operators, on one thread."""

import argparse
import os
import statistics
import time

import models
import numpy as np
import onnxruntime
from redirect import redirect


def measure(name: str, rounds: int) -> str:
    """Returns the model's row of the table. The two sessions take turns."""
    model, inputs = models.load(name)
    sessions = [models.open_session(model), models.open_session(redirect(model))]
    expected, found = (session.run(None, inputs)[0] for session in sessions)
    milliseconds: list[list[float]] = [[], []]
    for _ in range(rounds):
        for session, times in zip(sessions, milliseconds, strict=True):
            start = time.perf_counter()
            session.run(None, inputs)
            times.append(1000 * (time.perf_counter() - start))

    stock, ours = (statistics.median(times) for times in milliseconds)
    best = min(milliseconds[0]) / min(milliseconds[1])
    difference = np.max(np.abs(found / expected - 1))
    return (
        f"| {name} | {stock:.1f} | {ours:.1f} | {stock / ours:.2f}x | {best:.2f}x"
        f" | {difference:.1e} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=models.GRAPHS, help="default: all three")
    parser.add_argument("--rounds", type=int, default=40)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"ONNX Runtime {onnxruntime.__version__}, median of {arguments.rounds} runs\n")
    print("| Model | Stock, ms | normpack, ms | Ratio | Ratio of best runs | Largest difference |")
    print("|---|---|---|---|---|---|")
    for name in [arguments.model] if arguments.model else models.GRAPHS:
        print(measure(name, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
