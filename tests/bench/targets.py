"""Prints figures beside their targets, and runs a benchmark's cases."""

import argparse
import time
from collections.abc import Callable, Mapping, Sequence

Cases = Sequence[Callable[[], None]]

missed: list[str] = []
known_misses: list[str] = []


def note(text: str) -> None:
    print(f"    {text}", flush=True)


def judge(met: bool, what: str, figures: str) -> None:
    print(f"{'met   ' if met else 'MISSED'} {what}: {figures}", flush=True)
    if not met:
        missed.append(what)


def at_most(what: str, figure: float, target: float, peer: str = "") -> None:
    judge(figure <= target, what, f"{figure:.3f}, target at most {target:.3f}{peer}")


def at_least(what: str, figure: float, target: float, peer: str = "") -> None:
    judge(figure >= target, what, f"{figure:.3f}, target at least {target:.3f}{peer}")


def known_miss(what: str, figure: float, target: float, ceiling: float, peer: str = "") -> None:
    """Reports a figure that is known to lie above its target. The benchmark fails only if it passes the ceiling.

    docs/measurements.md derives each ceiling from the measured figure.
    """
    figures = f"{figure:.4g}, target at most {target:.4g}{peer}; ceiling {ceiling:.4g}"
    if target < figure <= ceiling:
        print(f"known miss {what}: {figures}", flush=True)
        known_misses.append(what)
    else:
        judge(figure <= min(target, ceiling), what, figures)


def require(holds: bool, condition: str) -> None:
    """Fails the benchmark if a case did not run as described, since its figures then mean nothing."""
    if not holds:
        print(f"MISSED the condition that {condition}", flush=True)
        missed.append(condition)


def run_cases(name: str, description: str, all_cases: Cases, groups: Mapping[str, Cases] | None = None) -> int:
    """Runs the cases and the groups of cases that the command line names, and gives the exit status."""
    choices = {case.__name__: [case] for case in all_cases} | dict(groups or {})
    parser = argparse.ArgumentParser(prog=f"./run bench {name}", description=description)
    parser.add_argument("cases", nargs="*", choices=list(choices), help="all of them, unless some are named")
    for case in [case for choice in parser.parse_args().cases for case in choices[choice]] or all_cases:
        print(f"== {case.__name__}", flush=True)
        started = time.monotonic()
        case()
        note(f"took {time.monotonic() - started:.0f} s")
    if known_misses:
        print(f"Known misses, within their ceilings: {'; '.join(known_misses)}")
    if missed:
        print(f"Missed: {'; '.join(missed)}")
    if not missed and not known_misses:
        print("Every target was met.")
    return 1 if missed else 0
