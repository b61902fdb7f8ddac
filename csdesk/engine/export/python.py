"""One Python file with `decide(row)`, which also runs over a CSV file."""

import re
from collections.abc import Iterator
from importlib import resources

from csdesk.engine.data.tables.labels import EXACT, label_key
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.expressions import Call, Expression, When
from csdesk.engine.export.program import Input, Program, describe
from csdesk.engine.forest.flat import LEAF

_TYPES = {
    ColumnType.NUMBER: "a number, or text with a decimal point",
    ColumnType.CATEGORY: "text",
    ColumnType.DATE: "a date, a datetime, or text as year-month-day",
}
_FUNCTIONS = {"pow": "power", "abs": "abs", "exp": "math.exp", "ln": "math.log", "floor": "floor"}


def write_python(program: Program) -> bytes:
    runtime = resources.files(__package__).joinpath("python_runtime.py").read_text("utf-8")
    outputs, action = program.outputs, program.action
    lines = [
        *(f"# {line}" for line in describe(program, _TYPES, "None or empty")),
        "# Call decide(row), or run: python THIS_FILE.py CASES.csv [DECISIONS.csv]",
        re.sub("  # noqa.*", "", runtime.split("\n", 1)[1]),
        "",
        "def decide(row: dict) -> dict:",
        *(f"    {each.name} = {_read(each)}" for each in program.inputs),
        *(f"    {name} = {_spell(each)}" for name, each in program.before.items()),
        f"    [{', '.join(program.sums)}] = add_up(TREES, [{', '.join(program.features)}])",
        *(f"    {name} = {_spell(each)}" for name, each in program.after.items()),
        "    return {",
        f"        'decision': None if math.isnan({action}) else ACTIONS[int({action})],",
        *(f"        {name!r}: {step}," for name, step in outputs.items()),
        "    }\n\n",
        f"ACTIONS = {list(program.actions)!r}",
        *(
            f"{each.name.upper()} = {_levels(each)!r}"
            for each in program.inputs
            if each.spec.type is ColumnType.CATEGORY
        ),
        "TREES = [",
        *_trees(program),
        "]\n",
        'if __name__ == "__main__":',
        f"    decide_file(decide, {['decision', *outputs]!r})\n",
    ]
    return "\n".join(lines).encode()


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


def _trees(program: Program) -> Iterator[str]:
    forest, splits = program.forest, program.forest.splits
    for tree in range(forest.trees):
        yield "    ["
        rights = forest.local_right(tree).tolist()
        for node, right in enumerate(rights, start=forest.tree_starts[tree]):
            if right == LEAF:
                yield f"        {program.leaf_values[node].tolist()},"
            else:
                codes = forest.codes_going_left(node)
                left = float(splits.threshold[node]) if codes is None else set(codes)
                split = int(splits.feature[node]), left, bool(splits.missing_left[node]), right
                yield f"        {split},"
        yield "    ],"
