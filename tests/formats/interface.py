"""What scripts and programs can rely on, read off the running code."""

import argparse
import inspect
import io
import json
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import csdesk
from csdesk.cli.arguments import parse_arguments
from csdesk.cli.main import main

RELEASED = Path(__file__).parent / "released"


def options():
    """By command and option: how many values it takes, and which."""
    with patch.object(argparse.ArgumentParser, "parse_args", lambda parser, _: parser):
        commands = parse_arguments(["--help"])._subparsers._group_actions[0].choices
    return {
        f"{command} {name}": f"{action.nargs} {' '.join(action.choices or ())}".strip()
        for command, parser in commands.items()
        for action in parser._actions
        for name in action.option_strings or [action.metavar]
    }


def json_keys(folder):
    """By command and path, the type of each value."""
    data, costs, model = RELEASED / "loans.csv", RELEASED / "costs-1.csv", folder / "model"
    (constant := folder / "costs.csv").write_text("cost,good,bad\napprove,0,5\ndeny,1,0\n")
    training = [data, "--target=status", "--trees=4", "--prune=compact", f"--costs={constant}"]
    extras = ["--today=today", "--at-most=deny=0.3", "--cross-validate"]
    lines = [
        ["inspect", data],
        ["costs", constant],
        ["costs", costs, f"--data={data}", "--target=status"],
        ["train", *training, *extras, "-o", model],
        ["compare", *training],
        ["export", model, "--format=python", "-o", folder / "decide.py"],
    ]
    found = {}
    for line in lines:
        with redirect_stdout(io.StringIO()) as printed:
            assert main([*map(str, line), "--json"]) == 0
        found |= _leaves(line[0], json.loads(printed.getvalue()))
    return found


def _leaves(path, value):
    if isinstance(value, dict):
        parts = [_leaves(f"{path}.{key}", item) for key, item in value.items()]
    elif isinstance(value, list):
        parts = [_leaves(f"{path}[]", item) for item in value]
    else:
        return {} if value is None else {path: type(value).__name__}
    return {key: kind for part in parts for key, kind in part.items()}


def python_names():
    """Each public name, and each parameter with its position and default."""
    public = {name: getattr(csdesk, name) for name in csdesk.__all__}
    for owner in (csdesk.Model, csdesk.PrunedForestClassifier):
        members = (name for name in vars(owner) if not name.startswith(("_", "set_")))
        public |= {f"{owner.__name__}.{name}": getattr(owner, name) for name in members}
    found = {name: type(member).__name__ for name, member in public.items()}
    for name, member in public.items():
        if inspect.isfunction(member) or member is csdesk.PrunedForestClassifier:
            for at, parameter in enumerate(inspect.signature(member).parameters.values()):
                place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else at
                default = "required" if parameter.default is parameter.empty else parameter.default
                found[f"{name}({parameter.name})"] = f"{place} {default}"
    return found
