"""The options that say how a model is made. Those not given are left empty, for `--like`."""

import argparse
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path

_Add = Callable[..., object]  # a parser's or a group's `add_argument`


def add_training_options(command: argparse.ArgumentParser) -> None:
    """Add the options that `train` and `compare` share."""
    _add_problem(command.add_argument)
    _add_columns(command.add_argument_group("columns").add_argument)
    _add_history(command.add_argument_group("history").add_argument)
    test_rows = command.add_argument_group("test rows")
    _add_test_rows(test_rows.add_mutually_exclusive_group().add_argument)
    _add_precautions(test_rows.add_argument)
    _add_forest(command.add_argument_group("forest").add_argument)
    _add_pruning(command.add_argument_group("pruning").add_argument)


def _add_problem(add: _Add) -> None:
    add("data", metavar="DATA", type=Path)
    add("--target", metavar="COL", help="the column to predict")
    add("--like", metavar="MODEL", type=Path, help="take the defaults from this model or project")
    add("--costs", metavar="FILE", type=Path, help="default: every error costs 1")
    add("--positive", metavar="CLASS", help="the class that thresholds speak of")
    add_list(add, "--base-rate", "CLASS=RATE", "a class's share in reality", named_number)


def _add_columns(add: _Add) -> None:
    purpose = "a computed column, which can take any role"
    add("--add", metavar="NAME=FORMULA", type=_added_column, action="append", help=purpose)
    add_list(add, "--not-known", "LABEL", "in the target, it means that there is no outcome yet")
    add_list(add, "--afterwards", "COL", "known only afterwards, and so not features")
    add_list(add, "--known", "COL", "known when deciding, whatever csdesk suspects")
    add("--all-known", action="store_true", help="as --known, for every other column")
    add("--cases", metavar="FILE", type=Path, help="new cases, to show what is not filled in yet")
    add_list(add, "--ignore", "COL", "not features")
    add_list(add, "--feature", "COL", "use though it looks like an identifier")
    add_list(add, "--protected", "COL", "not features, but the result is reported by their groups")
    add_list(
        add,
        "--monotone",
        "COL=up|down",
        "the positive class's chance only goes this way",
        _direction,
    )
    add("--group", metavar="COL", help="rows with the same value stay together")
    add("--time", metavar="COL", help="test on the latest rows")
    add("--weight", metavar="COL", help="how much each row counts")
    add_acted_options(add)
    add_list(add, "--name", "COL=NAME", "what people read in place of a column's name", named_text)
    add_list(add, "--name-code", "COL:CODE=NAME", "and in place of a code", _named_code)
    add_list(add, "--reason", "COL=TEXT", "a reason's wording, with {value} in it", named_text)
    add("--case-name", metavar="WORD", help="what one case is called, such as customer")


def add_acted_options(add: _Add) -> None:
    """Add the options that say what was really done to each case."""
    add("--acted", metavar="COL", help="what was really done to each case")
    add_list(add, "--acted-as", "LABEL=ACTION", "what a label in that column means", named_text)


def _add_history(add: _Add) -> None:
    add_history_options(add)
    add("--key", metavar="COL", help="whose rows of the history belong to a case")
    add("--history-key", metavar="COL", help="the key, if the history has another name for it")
    add("--history-date", metavar="COL", help="from when each row of the history was known")
    add("--one-per-key", action="store_true", help="DATA is the history, and its keys the cases")
    add(
        "--outcome-days",
        metavar="N",
        type=whole(1, 36_500),
        help="also sum up the N days that follow",
    )


def add_history_options(add: _Add) -> None:
    """Add the options that both training and deciding need for a history."""
    add("--history", metavar="FILE", type=Path, help="summarise each case's earlier rows in it")
    add("--history-sheet", metavar="NAME", help="the sheet of that file")
    add("--as-of", metavar="DATE|COL", default="", help="the moment of deciding")


def _add_test_rows(add: _Add) -> None:
    add("--test", metavar="FILE", type=Path, help="test on a second file")
    add("--test-share", metavar="SHARE", type=float, help="default: 0.25")


def _add_precautions(add: _Add) -> None:
    add("--random-split", action="store_true", help="whatever groups, copies or dates there are")
    add("--complete-until", metavar="DATE", type=_iso_date, help="leave out later cases")
    add("--all-complete", action="store_true", help="keep the recent cases, however few have ended")


def _iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"write the date as 2025-12-31, not {text!r}") from None


def _add_forest(add: _Add) -> None:
    add("--trees", metavar="N", type=whole(1), help="default: 100")
    add("--seed", metavar="N", type=whole(0, 2**32 - 1), help="default: 0")
    for option, purpose in (
        ("--features-per-split", "default: all, or for rf and et the square root"),
        ("--max-depth", "default: no limit"),
        ("--min-leaf", "the fewest rows in a leaf (default: 1)"),
    ):
        add(option, metavar="N", type=whole(1, 2**31), help=purpose)
    add("--sample-share", metavar="SHARE", type=float, help="for each tree (default: 1)")
    purpose = "how much a class counts in choosing splits"
    weights = partial(add, dest="class_weights")
    add_list(weights, "--class-weight", "CLASS=WEIGHT", purpose, named_number)
    _add_choice(partial(add, dest="kind"), "--forest", "rf et bagged tree", "a forest, or one tree")
    _add_choice(add, "--engine", "native sklearn", "what grows the trees")
    _add_choice(add, "--criterion", "gini entropy sqrt", "what chooses the splits")


def _add_pruning(add: _Add) -> None:
    add("--max-leaves", metavar="N", type=whole(1), help="a size budget")
    add("--leaves", metavar="N", type=whole(1), help="this size of the method, or the nearest")
    purpose = "the smallest forest within 0.5 points of accuracy, or 2%% of the saving"
    add("--lose-at-most", metavar="0.5|2%", type=_allowance, help=purpose)
    add("--rules", metavar="N", type=whole(1, 100), help="a single tree of at most N rules")
    for flag, purpose in (
        ("--one-se", "take the smallest size within a standard error of the best"),
        ("--collapse", "in a single tree, merge the leaves that share one action"),
    ):
        add(flag, action="store_true", default=None, help=purpose)
    _add_choice(add, "--prune", "auto none independent global compact laplace", "the method")
    _add_choice(add, "--calibrate", "auto none sigmoid isotonic", "of the probabilities")
    _add_choice(add, "--risk", "gini error cost", "what ranks the branches")
    purpose = "what chooses the size (default: cost, or brier for global and independent pruning)"
    add("--loss", choices=["brier", "error", "cost"], help=purpose)
    _add_choice(add, "--smoothing", "auto none laplace", "of the leaves' probabilities")


def add_list(
    add: _Add, option: str, metavar: str, purpose: str, parse: Callable[[str], object] = str
) -> None:
    """Add an option that takes one or more values, each read by `parse`, and can be repeated."""
    add(option, metavar=metavar, type=parse, nargs="+", action="extend", help=purpose)


def _add_choice(add: _Add, option: str, words: str, purpose: str) -> None:
    """Add an option that takes one of the `words`. Its help names the first as the default."""
    choices = words.split()
    add(option, choices=choices, help=f"{purpose} (default: {choices[0]})")


def _added_column(text: str) -> tuple[str, str]:
    """Parse NAME=FORMULA."""
    name, _, formula = text.partition("=")
    if not (name.strip() and formula.strip()) or name.rstrip().endswith(("<", ">", "!")):
        raise argparse.ArgumentTypeError(f"needs a name, = and a formula, not {text!r}")
    return name.strip(), formula.strip()


def _named_code(text: str) -> tuple[str, str, str]:
    """Parse COL:CODE=NAME."""
    subject, name = named_text(text)
    column, _, code = subject.rpartition(":")
    if not (column and code):
        raise argparse.ArgumentTypeError(
            f"needs a column, a code and a name, as in SEX:1=male, not {text!r}"
        )
    return column, code, name


def _direction(text: str) -> tuple[str, str]:
    """Parse COL=up, COL=down or COL=free."""
    name, _, way = text.rpartition("=")
    if not name or way.lower() not in ("up", "down", "free"):
        raise argparse.ArgumentTypeError(f"needs a column, = and up, down or free, not {text!r}")
    return name, way.lower()


def _allowance(text: str) -> tuple[float, bool]:
    """Parse `--lose-at-most` as its number, and whether that is a percentage of the saving."""
    with suppress(ValueError):
        if 0 <= (number := float(text.strip().removesuffix("%"))) <= 100:
            return number, "%" in text
    raise argparse.ArgumentTypeError(
        f"needs points of accuracy, such as 0.5, or a share of the saving, such as 2%, not {text!r}"
    )


def named_number(text: str) -> tuple[str, float]:
    """Parse NAME=NUMBER. A percentage is returned as a share."""
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, float(f"{number[:-1]}e-2" if number.endswith("%") else number)
    raise argparse.ArgumentTypeError(f"needs a name, = and a number, not {text!r}")


def named_text(text: str) -> tuple[str, str]:
    """Parse NAME=VALUE, splitting at the last equals sign."""
    name, _, value = text.rpartition("=")
    if not (name.strip() and value.strip()):
        raise argparse.ArgumentTypeError(f"needs a name, = and a value, not {text!r}")
    return name.strip(), value.strip()


def whole(least: int, most: int | None = None) -> Callable[[str], int]:
    """Return a parser of whole numbers from `least` to `most`, which None leaves unlimited."""

    def parse(text: str) -> int:
        if text.isdecimal() and int(text) >= least and (most is None or int(text) <= most):
            return int(text)
        wanted = f"from {least}" + ("" if most is None else f" to {most}")
        raise argparse.ArgumentTypeError(f"needs a whole number {wanted}, not {text!r}")

    return parse
