"""Exporting a model as one Python file with `decide(row)`, which also runs over a CSV file."""

from collections.abc import Iterator
from importlib import resources

from csdesk.engine.data.recipe.expressions import Call, Expression, Lookup, When
from csdesk.engine.data.tables.calendars import WORD, find_calendar
from csdesk.engine.data.tables.dates import ZONED
from csdesk.engine.data.tables.guarding import unguard
from csdesk.engine.data.tables.labels import EXACT, label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import CLOCK
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.export.choosing import Queue
from csdesk.engine.export.inputs import Input
from csdesk.engine.export.program import (
    BY_CUTOFFS,
    LIMIT_NOT_CARRIED,
    Program,
    Trees,
    describe,
)
from csdesk.engine.forest.flat import LEAF

_TYPES = {
    ColumnType.NUMBER: "a number, or text as in training",
    ColumnType.CATEGORY: "text",
    ColumnType.DATE: "a date, a datetime, or text in digits",
}
_FUNCTIONS = {
    "pow": "power",
    "abs": "abs",
    "exp": "math.exp",
    "ln": "math.log",
    "floor": "floor",
    "coalesce": "coalesce",
}


def write_python(program: Program) -> bytes:
    """Return the exported file: the source of `python_runtime.py`, and then the model."""
    runtime = resources.files(__package__).joinpath("python_runtime.py").read_text("utf-8")
    features = ", ".join(program.features)
    queue = program.queue
    single_case_note = BY_CUTOFFS if program.policy.cutoffs else LIMIT_NOT_CARRIED
    queue_notes = []
    if queue:
        queue_notes.append(
            f"# That holds for decide_batch and a file, but not for decide. {single_case_note}"
        )
    lines = [
        "# coding: utf-8",  # or Python would look for its encoding among the user's names
        *(f"# {line}" for line in describe(program, _TYPES, "None or empty")),
        "# Call decide(row) or decide_batch(rows), or run: python THIS.py CASES.csv [OUT.csv]",
        *queue_notes,
        runtime.split("\n", 1)[1],  # all but its docstring, which must stay on one line
        "",
        "def decide(row: dict) -> dict:",
        "    action, outputs, _ = work_out(*read_cases([row], COLUMNS)[0])",
        "    return result(action, outputs)\n\n",
        "def decide_batch(rows: list) -> list:",
        "    cases = [work_out(*case) for case in read_cases(list(rows), COLUMNS)]",
        f"    actions = {_actions(queue)}",
        "    return [result(action, case[1]) for action, case in zip(actions, cases)]\n\n",
        "def result(action: float, outputs: dict) -> dict:",
        "    decision = None if math.isnan(action) else ACTIONS[int(action)]",
        "    return {'decision': decision, **outputs}\n\n",
        "def work_out(values: list, flags: str) -> tuple:",
        f"    [{', '.join(_value_names(program))}] = values",
        *(f"    {name} = {_spell(expression)}" for name, expression in program.before.items()),
        *(
            f"    [{', '.join(trees.sums)}] = add_up(TREES_{at}, [{features}])"
            for at, trees in enumerate(program.all_trees)
        ),
        *(f"    {name} = {_spell(expression)}" for name, expression in program.after.items()),
        "    outputs = {",
        *(f"        {name!r}: {step}," for name, step in program.outputs.items()),
        f"        {program.flags!r}: flags,",
        "    }",
        f"    return {program.action}, outputs, [{', '.join(queue.names if queue else ())}]\n\n",
        f"ACTIONS = {list(program.actions)!r}",
        "COLUMNS = [",
        *(f"    {_describe_column(source)!r}," for source in program.inputs),
        "]",
        *(
            line
            for at, trees in enumerate(program.all_trees)
            for line in (f"TREES_{at} = [", *_trees(trees), "]\n")
        ),
        'if __name__ == "__main__":',
        "    needed = [each['name'] for each in COLUMNS]",
        f"    decide_file(decide_batch, needed, "
        f"{['decision', *program.outputs, program.flags]!r})\n",
    ]
    return "\n".join(lines).encode()


def _value_names(program: Program) -> Iterator[str]:
    """Name the values of a case in the order in which `read_cases` gives them."""
    for source in program.inputs:
        yield source.name
        if source.tells_others:
            yield source.other


def _actions(queue: Queue | None) -> str:
    """Return the Python expression that gives the actions of a batch."""
    if queue is None:
        return "[case[0] for case in cases]"
    return f"follow_queue([case[2] for case in cases], {queue.room!r}, {queue.later_first})"


def _months(spec: ColumnSpec) -> dict[str, int]:
    """Number the names of the months, in the language in which training spelled them."""
    words = {word for form in spec.forms for word in WORD.findall(form.casefold())}
    calendar = find_calendar(words - {"t", "z", "am", "pm", "utc"})
    if spec.type is not ColumnType.DATE:
        return {}
    return {word: month for word, month in calendar.items() if month}


def _describe_column(source: Input) -> dict[str, object]:
    """Return an input's entry in `COLUMNS`, by which the runtime reads its cells."""
    spec = source.spec
    is_exact = source.spec.notation == EXACT
    key = str.strip if is_exact else label_key
    by_type: dict[ColumnType, dict[str, object]] = {
        ColumnType.CATEGORY: {
            "is_exact": is_exact,
            "tells_others": source.tells_others,
            "codes": {key(unguard(text)): code for text, code in source.codes.items()},
        },
        ColumnType.NUMBER: {
            "notation": str(spec.notation),
            "thousands": source.thousands,
            "signs": source.signs,
            "is_clock": CLOCK in spec.units,
            "is_binary": source.is_binary,
        },
        ColumnType.DATE: {
            "order": str(spec.notation) if spec.separator else "",
            "months": _months(spec),
            "last_year": spec.last_year,
            "is_zoned": ZONED in spec.units,
            "zone_flag": source.zone_flag,
        },
    }
    common = {"name": spec.name, "type": spec.type.value, "flag": source.flag}
    return common | {"gaps": source.gaps} | by_type[spec.type]


def _spell(expression: Expression) -> str:
    """Return an expression as Python source."""
    match expression:
        case Call(operation, arguments):
            values = list(map(_spell, arguments))
            if operation in _FUNCTIONS:
                return f"{_FUNCTIONS[operation]}({', '.join(values)})"
            return f"({f' {operation} '.join(values)})"
        case Lookup(position, entries):
            return f"look_up({position}, [{', '.join(map(_spell, entries))}])"
        case When(left, comparison, right, then, otherwise):
            others = ", ".join(map(_spell, (right, then, otherwise)))
            return f"when({_spell(left)}, {comparison!r}, {others})"
    return "UNKNOWN" if expression is None else str(expression)


def _trees(trees: Trees) -> Iterator[str]:
    """Yield the source lines of the trees, in the form that the runtime's `add_up` takes."""
    forest = trees.forest
    splits = trees.forest.splits
    for tree in range(forest.trees):
        yield "    ["
        rights = forest.local_right(tree).tolist()
        for node, right in enumerate(rights, start=forest.tree_starts[tree]):
            if right == LEAF:
                yield f"        {trees.leaf_values[node].tolist()},"
            else:
                codes = forest.codes_going_left(node)
                left = float(splits.threshold[node]) if codes is None else set(codes)
                split = int(splits.feature[node]), left, bool(splits.missing_left[node]), right
                yield f"        {split},"
        yield "    ],"
