"""The commands and their options."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from csdesk import __version__

_COMMANDS = {
    "inspect": "show how a table is read",
    "costs": "check a cost table and show the rule it implies",
    "train": "grow, prune, test and save a model",
    "score": "decide every row of a file with a saved model",
}


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="csdesk",
        usage="csdesk [FILE]\n       csdesk COMMAND ...",
        description="Cost-sensitive decisions from a table. With no command, opens the window, "
        "and in it FILE: a table or a saved model.",
    )
    parser.add_argument("--version", action="version", version=f"csdesk {__version__}")
    if not arguments or (len(arguments) == 1 and _is_file_name(arguments[0])):
        return argparse.Namespace(command="window", file=next(map(Path, arguments), None))

    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", prog="csdesk", required=True
    )
    inspect, costs, train, score = (
        commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        for name, purpose in _COMMANDS.items()
    )
    inspect.add_argument("data", metavar="DATA", type=Path)
    _add_costs_options(costs)
    _add_train_options(train)
    score.add_argument("model", metavar="MODEL", type=Path)
    score.add_argument("data", metavar="DATA", type=Path)
    score.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help="a CSV file")
    for command in (train, score):
        command.add_argument(
            "--threads", metavar="N", type=_whole(1, 1024), help="default: one for each core"
        )
    for command in (inspect, costs, train):
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser.parse_args(arguments)


def _is_file_name(argument: str) -> bool:
    return argument not in _COMMANDS and not argument.startswith("-")


def _add_costs_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("costs", metavar="COSTS", type=Path)
    add("--data", metavar="DATA", type=Path, help="check the table against this data")
    add("--target", metavar="COL", help="the column of DATA that holds the outcomes")
    add("--positive", metavar="OUTCOME", help="the outcome that thresholds speak of")
    add(
        "--no-cashflow",
        metavar="ACTION",
        action="append",
        default=[],
        help="an action in which no money changes hands",
    )
    add(
        "--fix",
        metavar="CODE",
        action="append",
        default=[],
        help="apply the fix of the finding with this code",
    )
    add("-o", "--output", metavar="OUT", type=Path, help="save the table, as marked and fixed")


def _add_train_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", type=Path)
    add("--target", metavar="COL", required=True, help="the column to predict")
    add("-o", "--output", metavar="MODEL", type=Path, required=True, help="a .csmodel file")
    add("--costs", metavar="FILE", type=Path, help="default: every error costs 1")
    add("--positive", metavar="CLASS", help="the class that thresholds speak of")

    add = command.add_argument_group("columns").add_argument
    add("--ignore", metavar="COL", nargs="+", action="extend", default=[], help="not features")
    add("--group", metavar="COL", help="rows with the same value stay together")
    add("--time", metavar="COL", help="test on the latest rows")
    add("--weight", metavar="COL", help="how much each row counts")

    add = command.add_argument_group("test rows").add_mutually_exclusive_group().add_argument
    add("--test", metavar="FILE", type=Path, help="test on a second file")
    add("--test-share", metavar="SHARE", type=float, default=0.25, help="default: 0.25")

    forest = command.add_argument_group("forest")
    forest.add_argument("--trees", metavar="N", type=_whole(1), default=100, help="default: 100")
    forest.add_argument(
        "--seed", metavar="N", type=_whole(0, 2**32 - 1), default=0, help="default: 0"
    )
    for option, purpose in (
        ("--features-per-split", "default: all, or for rf and et the square root"),
        ("--max-depth", "default: no limit"),
        ("--min-leaf", "the fewest rows in a leaf (default: 1)"),
    ):
        forest.add_argument(option, metavar="N", type=_whole(1, 2**31), help=purpose)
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
        type=_named_number,
        nargs="+",
        action="extend",
        default=[],
        help="how much a class counts in choosing splits",
    )
    pruning = command.add_argument_group("pruning")
    pruning.add_argument("--max-leaves", metavar="N", type=_whole(1), help="a size budget")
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


def _named_number(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(number)
    raise argparse.ArgumentTypeError(f"needs a name, = and a number, not {text!r}")


def _whole(least: int, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.isdecimal() and int(text) >= least and (most is None or int(text) <= most):
            return int(text)
        wanted = f"from {least}" + ("" if most is None else f" to {most}")
        raise argparse.ArgumentTypeError(f"needs a whole number {wanted}, not {text!r}")

    return parse
