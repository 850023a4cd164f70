"""Times jobs side by side, in interleaved rounds."""

import statistics
import time
from collections.abc import Callable

ROUNDS = 31
# A job does its work this many times, and checks what it gets.
Job = Callable[[int], None]


def compare(title: str, ours: Job, peer: str, theirs: Job, count: int) -> None:
    """Prints a table row: the median times, and the median ratio with its 10th and 90th percentiles."""

    def microseconds(job: Job) -> float:
        start = time.perf_counter()
        job(count)
        return (time.perf_counter() - start) / count * 1e6

    rounds = [(microseconds(ours), microseconds(theirs)) for _ in range(ROUNDS + 1)][1:]
    own, other = (statistics.median(times) for times in zip(*rounds, strict=True))
    low, *_, high = ratios = statistics.quantiles([other / own for own, other in rounds], n=10)
    print(f"| {title} | {own:.2f} | {peer} | {other:.2f} | {ratios[4]:.1f}x ({low:.1f} to {high:.1f}) |", flush=True)
