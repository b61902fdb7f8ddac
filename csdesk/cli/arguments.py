"""The commands and their options."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from csdesk.cli.reading_arguments import add_reading_options
from csdesk.cli.training_arguments import (
    add_acted_options,
    add_history_options,
    add_list,
    add_training_options,
    named_number,
    named_text,
    whole,
)
from csdesk.version import __version__

_COMMANDS = {
    "inspect": "show how a table is read",
    "costs": "check a cost table and show the rule it implies",
    "train": "grow, prune, test and save a model",
    "compare": "compare the ways of taking costs into account",
    "score": "decide every row of a file with a saved model",
    "evaluate": "check a saved model on newer cases, or against another",
    "export": "write the whole decision as SQL, Python, Excel, ONNX or PMML",
    "report": "write the decision memo",
}


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse the command line. With no arguments, or only a file, the command is "window"."""
    parser = argparse.ArgumentParser(
        prog="csdesk",
        usage="csdesk [FILE]\n       csdesk COMMAND ...",
        description="Cost-sensitive decisions from a table. With no command, opens the window, "
        "and in it FILE: a table, a project or a model.",
    )
    parser.add_argument("--version", action="version", version=f"csdesk {__version__}")
    if not arguments or (len(arguments) == 1 and _is_file_name(arguments[0])):
        return argparse.Namespace(command="window", file=next(map(Path, arguments), None))

    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", prog="csdesk", required=True
    )
    inspect, costs, train, compare, score, evaluate, export, report = (
        commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        for name, purpose in _COMMANDS.items()
    )
    inspect.add_argument("data", metavar="DATA", type=Path)
    _add_costs_options(costs)
    add_training_options(train)
    add_training_options(compare)
    _add_train_options(train)
    _add_compare_options(compare)
    for command in (score, evaluate, export, report):
        command.add_argument("model", metavar="MODEL", type=Path, help="a model or a project")
    _add_export_options(export)
    _add_report_options(report)
    _add_score_options(score)
    _add_evaluate_options(evaluate)
    for command in (score, evaluate, export):
        add_history_options(command.add_argument_group("history").add_argument)
    for command in (inspect, costs, train, compare, score, evaluate, export):
        add_reading_options(command)
    for command in (costs, train, compare, score, evaluate, export):
        add_list(command.add_argument, "--set", "NAME=VALUE", "change an assumption", named_text)
    for command in (train, compare, score, evaluate):
        command.add_argument(
            "--threads", metavar="N", type=whole(1, 1024), help="default: one for each core"
        )
    for command in (inspect, costs, train, compare, evaluate, export):
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser.parse_args(arguments)


def _is_file_name(argument: str) -> bool:
    """Return whether a lone argument is a file to open in the window.

    A bare word that names no file is more likely a mistyped command.
    """
    if argument in _COMMANDS or argument.startswith("-"):
        return False
    return not argument.isalpha() or Path(argument).exists()


def _add_output(command: argparse.ArgumentParser, metavar: str, purpose: str | None = None) -> None:
    command.add_argument("-o", "--output", metavar=metavar, type=Path, required=True, help=purpose)


def _add_costs_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("costs", metavar="COSTS", type=Path)
    add("--data", metavar="DATA", type=Path, help="check the table against this data")
    add("--target", metavar="COL", help="the column of DATA that holds the outcomes")
    add("--positive", metavar="OUTCOME", help="the outcome that thresholds speak of")
    for option, metavar, purpose in (
        ("--no-cashflow", "ACTION", "an action in which no money changes hands"),
        ("--fix", "CODE", "apply the fix of the finding with this code"),
    ):
        add(option, metavar=metavar, action="append", default=[], help=purpose)
    add("-o", "--output", metavar="OUT", type=Path, help="save the table, as marked and fixed")


def _add_train_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    _add_output(command, "MODEL", "a .csmodel file")
    add("--cross-validate", action="store_true", help="also repeat it all on five folds")
    add("--threshold", metavar="P|empirical", type=_threshold, help="act from this chance")

    add = command.add_argument_group("limits, of which several can hold at once").add_argument
    for option, metavar, parse, purpose in (
        ("--at-most", "ACTION=N", _capacity, "cases in a batch, or below 1 a share"),
        ("--recall", "ACTION=SHARE", named_number, "at least so much of its class"),
    ):
        add(option, metavar=metavar, type=parse, action="append", help=purpose)
    add("--budget", metavar="AMOUNT", type=float, help="the most that a batch may spend")
    add("--batch", metavar="N", type=whole(1, 10**12), help="how many cases a batch has")

    add = command.add_argument_group("the headline").add_argument
    add("--today", metavar="COL", help="compare with the decisions in this column")
    add_list(add, "--today-as", "LABEL=ACTION", "what a label in that column means", named_text)
    add("--baseline", metavar="ACTION|today", help="default: today, or else the best action")
    add("--volume", metavar="N", type=whole(1, 10**12), help="cases a year, for a yearly total")


def _threshold(text: str) -> float | str:
    """Parse `--threshold` as a chance, or as the word "empirical"."""
    try:
        return text if text == "empirical" else named_number(f"P={text}")[1]
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"needs a chance or empirical, not {text!r}") from None


def _capacity(text: str) -> tuple[str, float, bool]:
    """Parse `--at-most` as the action, the limit, and whether the limit is a share.

    So 1 is one case, but 100% is all.
    """
    action, most = named_number(text)
    return action, most, text.endswith("%") or 0 < most < 1


def _add_compare_options(command: argparse.ArgumentParser) -> None:
    only_in_train = "at_most recall budget batch threshold today today_as baseline volume"
    command.set_defaults(**dict.fromkeys(only_in_train.split()))
    add = command.add_argument_group("rebalancing").add_argument
    add("--p0", metavar="P", type=float, default=0.5, help="where a rebalanced learner cuts")
    add("--stratify", metavar="COL", help="also undersample within this column's values")
    add("-o", "--output", metavar="OUT", type=Path, help="save the rebalanced training rows")
    ways = ["weights", "undersampling", "stratified", "oversampling"]
    add("--by", choices=ways, default=ways[0], help="how those are rebalanced (default: weights)")


def _add_score_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("data", metavar="DATA", type=Path)
    _add_output(command, "OUT", "a .csv, .xlsx or .parquet file")
    add = command.add_argument_group("a work list").add_argument
    add("--rank", action="store_true", help="add rank and gain, and sort by rank")
    add("--baseline", metavar="ACTION", help="measure the gains against this action")
    add("--reasons", metavar="N", type=whole(0, 20), default=0, help="add so many reasons in words")
    add_list(add, "--columns", "COL", "of DATA, keep only these and the identifiers")
    purpose = "hold back this share of those to act on, at random, to measure what the list earns"
    add("--control", metavar="SHARE", type=_control_share, help=purpose)


def _control_share(text: str) -> float:
    with suppress(argparse.ArgumentTypeError):
        if 0 < (share := named_number(f"share={text}")[1]) < 1:
            return share
    raise argparse.ArgumentTypeError(f"needs a share such as 10% or 0.1, not {text!r}")


def _add_evaluate_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("data", metavar="DATA", type=Path)
    add("--outcomes", metavar="FILE", type=Path, help="a second file that has the outcomes")
    add("--key", metavar="COL[=COL]", help="what identifies a case in both files")
    add("--outcomes-sheet", metavar="NAME", help="the sheet of that file")
    add("--unlisted", metavar="CLASS", help="the outcome of every case that is given none")
    add("--date", metavar="COL", help="the dates for the result by month")
    add("--all-complete", action="store_true", help="keep the recent cases, however few have ended")
    add("--sample", choices=["yes", "no"], help="whether DATA was drawn by outcome, as in training")
    add("--batches", metavar="N", type=whole(1, 10**9), default=1, help="in DATA, for the limits")
    add_acted_options(add)
    add("--left-alone", action="store_true", help="no action has changed these outcomes")
    rival = command.add_mutually_exclusive_group().add_argument
    rival("--against", metavar="MODEL", type=Path, help="compare with another saved model")
    rival("--against-score", metavar="COL", help="compare with a column of scores")
    add = command.add_argument_group("files to write").add_argument
    add(
        "--disagreements",
        metavar="OUT",
        type=Path,
        help="the cases that the two decide differently",
    )
    add("--recalibrate", metavar="OUT", type=Path, help="this model with chances that fit DATA")
    add("--retrain", metavar="OUT", type=Path, help="a model made in the same way from DATA")
    add("--adopt", metavar="OUT", type=Path, help="this model with the measured effects")
    add("--report", metavar="OUT", type=Path, help="the check as a .pdf, .docx or .html memo")


def _add_report_options(command: argparse.ArgumentParser) -> None:
    _add_output(command, "OUT", "a .pdf, .docx or .html file")
    add = command.add_argument
    add("--title", metavar="TEXT", default="")
    add("--author", metavar="TEXT", default="")
    add("--request", metavar="TEXT", default="", help="the decision that the reader is asked for")
    add("--volume", metavar="N", type=whole(1, 10**12), help="cases a year, for a yearly total")
    add("--one-page", action="store_true", help="leave out the validator's pages")


def _add_export_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--format", choices=["onnx", "pmml", "sql", "python", "excel", "xlsx"], required=True)
    _add_output(command, "OUT")
    add(
        "--dialect",
        choices=[
            "sqlite",
            "duckdb",
            "postgresql",
            "mysql",
            "mariadb",
            "sqlserver",
            "mssql",
            "spark",
        ],
        default="sqlite",
        help="of SQL (default: sqlite)",
    )
    add("--table", metavar="NAME", default="cases", help="that the SQL reads (default: cases)")
    add = command.add_mutually_exclusive_group().add_argument
    add("--check", metavar="DATA", type=Path, help="compare it with csdesk on these rows")
    add("--plain", action="store_true", help="it will get plain numbers and year-month-day dates")
