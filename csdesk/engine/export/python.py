"""One Python file with `decide(row)`, which also runs over a CSV file."""

import re
from collections.abc import Iterator
from importlib import resources

from csdesk.engine.data.tables.labels import EXACT, label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.choosing import Queue
from csdesk.engine.export.expressions import Call, Expression, When
from csdesk.engine.export.program import (
    BY_CUTOFFS,
    LIMIT_NOT_CARRIED,
    Input,
    Program,
    Trees,
    describe,
)
from csdesk.engine.forest.flat import LEAF

_TYPES = {
    ColumnType.NUMBER: "a number, or text with a decimal point",
    ColumnType.CATEGORY: "text",
    ColumnType.DATE: "a date, a datetime, or text as year-month-day",
}
_FUNCTIONS = {"pow": "power", "abs": "abs", "exp": "math.exp", "ln": "math.log", "floor": "floor"}


def write_python(program: Program) -> bytes:
    runtime = resources.files(__package__).joinpath("python_runtime.py").read_text("utf-8")
    features, queue = ", ".join(program.features), program.queue
    alone = BY_CUTOFFS if program.policy.cutoffs else LIMIT_NOT_CARRIED
    lines = [
        *(f"# {line}" for line in describe(program, _TYPES, "None or empty")),
        "# Call decide(row) or decide_batch(rows), or run: python THIS.py CASES.csv [OUT.csv]",
        *(
            [f"# That holds for decide_batch and a file, but not for decide. {alone}"]
            if queue
            else []
        ),
        re.sub("  # noqa.*", "", runtime.split("\n", 1)[1]),
        "",
        "def decide(row: dict) -> dict:",
        "    action, chances, _ = work_out(row)",
        "    return result(action, chances)\n\n",
        "def decide_batch(rows: list) -> list:",
        *_batch(queue),
        "def result(action: float, chances: dict) -> dict:",
        "    decision = None if math.isnan(action) else ACTIONS[int(action)]",
        "    return {'decision': decision, **chances}\n\n",
        "def work_out(row: dict) -> tuple:",
        *(f"    {each.name} = {_read(each)}" for each in program.inputs),
        *(f"    {name} = {_spell(each)}" for name, each in program.before.items()),
        *(
            f"    [{', '.join(each.sums)}] = add_up(TREES_{at}, [{features}])"
            for at, each in enumerate(program.all_trees)
        ),
        *(f"    {name} = {_spell(each)}" for name, each in program.after.items()),
        "    chances = {",
        *(f"        {name!r}: {step}," for name, step in program.outputs.items()),
        "    }",
        f"    return {program.action}, chances, [{', '.join(queue.names if queue else ())}]\n\n",
        f"ACTIONS = {list(program.actions)!r}",
        *(
            f"{each.name.upper()} = {_levels(each)!r}"
            for each in program.inputs
            if each.spec.type is ColumnType.CATEGORY
        ),
        *(
            line
            for at, each in enumerate(program.all_trees)
            for line in (f"TREES_{at} = [", *_trees(each), "]\n")
        ),
        'if __name__ == "__main__":',
        f"    decide_file(decide_batch, {['decision', *program.outputs]!r})\n",
    ]
    return "\n".join(lines).encode()


def _batch(queue: Queue | None) -> list[str]:
    if queue is None:
        return ["    return [decide(row) for row in rows]\n\n"]
    return [
        "    cases = [work_out(row) for row in rows]",
        "    steps = [case[2] for case in cases]",
        f"    actions = follow_queue(steps, {queue.room!r}, later_first={queue.later_first})",
        "    return [result(action, case[1]) for action, case in zip(actions, cases)]\n\n",
    ]


def _levels(source: Input) -> dict[str, int]:
    key = str if source.spec.notation == EXACT else label_key
    return {key(level): code for code, level in enumerate(source.levels)}


def _read(source: Input) -> str:
    cell = f"row[{source.spec.name!r}]"
    if source.spec.type is ColumnType.CATEGORY:
        return f"code({cell}, {source.name.upper()}, exact={source.spec.notation == EXACT})"
    return f"{'days' if source.spec.type is ColumnType.DATE else 'number'}({cell})"


def _spell(expression: Expression) -> str:
    match expression:
        case Call(operation, arguments):
            values = list(map(_spell, arguments))
            if operation in _FUNCTIONS:
                return f"{_FUNCTIONS[operation]}({', '.join(values)})"
            return f"({f' {operation} '.join(values)})"
        case When(left, comparison, right, then, otherwise):
            others = ", ".join(map(_spell, (right, then, otherwise)))
            return f"when({_spell(left)}, {comparison!r}, {others})"
    return "UNKNOWN" if expression is None else str(expression)


def _trees(trees: Trees) -> Iterator[str]:
    forest, splits = trees.forest, trees.forest.splits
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
