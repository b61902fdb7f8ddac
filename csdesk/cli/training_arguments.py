"""The options that say how a model is made."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def add_training_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", type=Path)
    add("--target", metavar="COL", required=True, help="the column to predict")
    add("--costs", metavar="FILE", type=Path, help="default: every error costs 1")
    add("--positive", metavar="CLASS", help="the class that thresholds speak of")
    add(
        "--base-rate",
        metavar="CLASS=RATE",
        type=named_number,
        nargs="+",
        action="extend",
        default=[],
        help="a class's share in reality",
    )

    add = command.add_argument_group("columns").add_argument
    add("--ignore", metavar="COL", nargs="+", action="extend", default=[], help="not features")
    add(
        "--feature",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="use though it looks like an identifier",
    )
    add("--group", metavar="COL", help="rows with the same value stay together")
    add("--time", metavar="COL", help="test on the latest rows")
    add("--weight", metavar="COL", help="how much each row counts")

    add = command.add_argument_group("test rows").add_mutually_exclusive_group().add_argument
    add("--test", metavar="FILE", type=Path, help="test on a second file")
    add("--test-share", metavar="SHARE", type=float, default=0.25, help="default: 0.25")

    forest = command.add_argument_group("forest")
    forest.add_argument("--trees", metavar="N", type=whole(1), default=100, help="default: 100")
    forest.add_argument(
        "--seed", metavar="N", type=whole(0, 2**32 - 1), default=0, help="default: 0"
    )
    for option, purpose in (
        ("--features-per-split", "default: all, or for rf and et the square root"),
        ("--max-depth", "default: no limit"),
        ("--min-leaf", "the fewest rows in a leaf (default: 1)"),
    ):
        forest.add_argument(option, metavar="N", type=whole(1, 2**31), help=purpose)
    forest.add_argument(
        "--sample-share",
        metavar="SHARE",
        type=float,
        default=1.0,
        help="for each tree (default: 1)",
    )
    forest.add_argument(
        "--class-weight",
        metavar="CLASS=WEIGHT",
        type=named_number,
        nargs="+",
        action="extend",
        default=[],
        help="how much a class counts in choosing splits",
    )
    pruning = command.add_argument_group("pruning")
    pruning.add_argument("--max-leaves", metavar="N", type=whole(1), help="a size budget")
    for flag, purpose in (
        ("--one-se", "take the smallest size within a standard error of the best"),
        ("--collapse", "in a single tree, merge the leaves that share one action"),
    ):
        pruning.add_argument(flag, action="store_true", help=purpose)
    for group, option, choices, purpose in (
        (forest, "--forest", ["rf", "et", "bagged", "tree"], "the kind of forest, or one tree"),
        (forest, "--engine", ["native", "sklearn"], "what grows the trees"),
        (forest, "--criterion", ["gini", "entropy", "sqrt"], "what chooses the splits"),
        (
            pruning,
            "--prune",
            ["auto", "none", "independent", "global", "compact", "laplace"],
            "the method",
        ),
        (pruning, "--calibrate", ["auto", "none", "sigmoid", "isotonic"], "of the probabilities"),
        (pruning, "--risk", ["gini", "error", "cost"], "what ranks the branches"),
        (
            pruning,
            "--loss",
            ["brier", "error", "cost"],
            "what chooses a global or independent size",
        ),
        (pruning, "--smoothing", ["auto", "none", "laplace"], "of the leaves' probabilities"),
    ):
        group.add_argument(
            option, choices=choices, default=choices[0], help=f"{purpose} (default: %(default)s)"
        )


def named_number(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(f"{number[:-1]}e-2" if number.endswith("%") else number)
    raise argparse.ArgumentTypeError(f"needs a name, = and a number, not {text!r}")


def whole(least: int, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.isdecimal() and int(text) >= least and (most is None or int(text) <= most):
            return int(text)
        wanted = f"from {least}" + ("" if most is None else f" to {most}")
        raise argparse.ArgumentTypeError(f"needs a whole number {wanted}, not {text!r}")

    return parse
