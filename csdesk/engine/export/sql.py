"""One SELECT that returns a table's columns, the decision and the probabilities."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.expressions import Call, Expression, Steps, When, names_in
from csdesk.engine.export.program import Input, Program, Trees, describe
from csdesk.engine.export.sql_dialects import Dialect, Join, aliased
from csdesk.engine.export.sql_queue import NUMBERED, POSITION, write_queue
from csdesk.engine.forest.flat import LEAF, Forest

_TYPES = {
    ColumnType.NUMBER: "a number",
    ColumnType.CATEGORY: "text",
    ColumnType.DATE: "a date, a timestamp, or text as year-month-day",
}
_TREES_IN_A_SUM = 20
_LONGEST_LIST = 4
_MOST_COLUMNS = 1600  # PostgreSQL's limit


class _Column(NamedTuple):
    sql: str
    needs: frozenset[str] = frozenset()


def write_sql(program: Program, dialect: Dialect, table: str) -> bytes:
    """A dot in the table's name parts a schema from it."""
    source = ".".join(map(dialect.name, table.split(".")))
    actions = enumerate(program.actions)
    whens = " ".join(f"WHEN {at} THEN {dialect.text(name)}" for at, name in actions)
    notes = [f"For {dialect.title}.", *describe(program, _TYPES, "NULL")]
    if queue := program.queue:
        values = [*queue.names, *program.probabilities]
        scored = _select(
            program, dialect, NUMBERED, {name: name for name in values}, values, POSITION
        )
        query = write_queue(queue, dialect, source, scored, whens, program.outputs)
        notes.append(
            f"{POSITION} numbers the rows as they are read. Of equal cases, the earlier wins."
        )
    else:
        outputs = {"decision": f"CASE {program.action} {whens} END"} | program.outputs
        query = _select(program, dialect, source, outputs, [program.action, *program.probabilities])
    comment = "".join(f"-- {line}\n" for line in notes)
    return f"{comment}{query}\n".encode()


def _select(
    program: Program,
    dialect: Dialect,
    table: str,
    outputs: dict[str, str],
    needed: list[str],
    kept: str = "*",
) -> str:
    """The table's kept columns beside the outputs, which are worked out from the needed values."""
    source = f"{table} AS csdesk_case"
    steps, last = _chain(_Writer(program, dialect).columns(), needed, dialect, source)
    match dialect.join:
        case Join.WHOLE_ROW:
            return f"{steps}\nSELECT csdesk_row.{kept},\n{aliased(outputs, dialect)}\nFROM {last}"
        case Join.JSON:
            values = ", ".join(outputs.values())
            packed = f"{steps}\nSELECT json_array(json_array({values})) FROM {last}"
            joined = f"{source}, json_each((\n{packed}\n)) AS csdesk"
            fields = {
                name: f"json_extract(csdesk.value, '$[{at}]')" for at, name in enumerate(outputs)
            }
            return f"SELECT csdesk_case.{kept},\n{aliased(fields, dialect)}\nFROM {joined}"
        case Join.LATERAL:
            inner = f"{steps}\nSELECT\n{aliased(outputs, dialect)}\nFROM {last}"
            joined = f"{source} CROSS JOIN LATERAL (\n{inner}\n) AS csdesk"
            return f"SELECT csdesk_case.{kept}, csdesk.*\nFROM {joined}"


def _chain(
    columns: dict[str, _Column], needed: list[str], dialect: Dialect, source: str
) -> tuple[str, str]:
    """A WITH clause, each step working out what those before allow, and the last's name."""
    depths: dict[str, int] = {}
    used = set(needed)
    for name in reversed(columns):
        used |= columns[name].needs if name in used else set()
    columns = {name: column for name, column in columns.items() if name in used}
    results = dict.fromkeys(needed, len(columns))
    last_use = defaultdict(int, results)
    for name, column in columns.items():
        depths[name] = 1 + max((depths[each] for each in column.needs), default=0)
        for each in column.needs:
            last_use[each] = max(last_use[each], depths[name])

    steps = []
    for depth in range(1, max(depths.values()) + 1):
        live = [name for name in columns if depths[name] <= depth < last_use[name]]
        if len(live) > _MOST_COLUMNS:
            raise InputError(
                f"SQL can work with {figure(_MOST_COLUMNS)} columns. This needs "
                f"{figure(len(live))}."
            )
        items = [
            f"\n    {columns[name].sql} AS {name}" if depths[name] == depth else f" {name}"
            for name in live
        ]
        origin = f"\n  FROM csdesk_{depth - 1}" if depth > 1 else ""
        if dialect.join is Join.WHOLE_ROW:
            items.insert(0, " csdesk_row" if origin else f" {dialect.whole_row} AS csdesk_row")
            origin = origin or f"\n  FROM {source}"
        body = f"SELECT{','.join(items) or ' 1'}{origin}{dialect.barrier}"
        steps.append(f"csdesk_{depth} AS (\n  {body}\n)")
    return f"WITH {', '.join(steps)}", f"csdesk_{len(steps)}"


def _is_among(value: str, codes: list[int]) -> str:
    """Never a long IN list, of which DuckDB would make a join."""
    if codes == list(range(len(codes))):
        return f"{value} < {len(codes)}"
    if len(codes) <= _LONGEST_LIST:
        return f"{value} IN ({', '.join(map(str, codes))})"
    members = set(codes)
    marks = "".join("01"[code in members] for code in range(codes[-1] + 1))
    return f"substr('{marks}', {value} + 1, 1) = '1'"


class _Writer:
    def __init__(self, program: Program, dialect: Dialect) -> None:
        self._program = program
        self._dialect = dialect

    def columns(self) -> dict[str, _Column]:
        """Every value of the program, each after those that it needs."""
        program = self._program
        columns = {name: column for each in program.inputs for name, column in self._input(each)}
        columns.update(self._arithmetic(program.before))
        for trees in program.all_trees:
            columns.update(self._sums(trees))
        columns.update(self._arithmetic(program.after))
        return columns

    def _input(self, source: Input) -> Iterator[tuple[str, _Column]]:
        dialect = self._dialect
        column = f"csdesk_case.{dialect.name(source.spec.name)}"
        if source.spec.type is ColumnType.DATE:
            yield source.name, _Column(dialect.days.format(column))
        elif source.spec.type is ColumnType.NUMBER:
            known = dialect.blank_as_null.format(column)
            yield source.name, _Column(f"CAST({known} AS {dialect.double})")
        else:
            label = f"{source.name}_label"
            codes = source.codes.items()
            whens = " ".join(f"WHEN {dialect.text(text)} THEN {code}" for text, code in codes)
            code = f"CASE {label} {whens} END" if codes else "CAST(NULL AS INTEGER)"
            yield label, _Column(f"trim(CAST({column} AS {dialect.text_type}))")
            yield source.name, _Column(code, frozenset([label]))

    def _arithmetic(self, steps: Steps) -> dict[str, _Column]:
        return {
            name: _Column(self._spell(each), frozenset(names_in(each)))
            for name, each in steps.items()
        }

    def _spell(self, expression: Expression) -> str:
        match expression:
            case Call(operation, arguments):
                values = list(map(self._spell, arguments))
                if len(operation) == 1:
                    return f"({f' {operation} '.join(values)})"
                return f"{operation}({', '.join(values)})"
            case When(left, comparison, right, then, otherwise):
                test = f"{self._spell(left)} {comparison} {self._spell(right)}"
                if_so = self._spell(then)
                if_not = self._spell(otherwise)
                return f"CASE ({test}) WHEN TRUE THEN {if_so} WHEN FALSE THEN {if_not} END"
            case None:
                return f"CAST(NULL AS {self._dialect.double})"
        return expression if isinstance(expression, str) else self._dialect.number(expression)

    def _sums(self, summed: Trees) -> Iterator[tuple[str, _Column]]:
        program, (forest, leaf_values, sums) = self._program, summed
        needs = frozenset(
            program.features[each] for each in set(forest.splits.feature.tolist()) - {LEAF}
        )
        trees = [list(self._leaves(forest, int(root))) for root in forest.tree_starts[:-1]]
        for position, name in enumerate(sums):
            parts = [f"{name}_{first}" for first in range(0, len(trees), _TREES_IN_A_SUM)]
            for at, part in enumerate(parts):
                batch = trees[at * _TREES_IN_A_SUM :][:_TREES_IN_A_SUM]
                sql = "\n    + ".join(self._case(tree, leaf_values[:, position]) for tree in batch)
                yield part, _Column(sql, needs or frozenset([program.inputs[0].name]))
            yield name, _Column(" + ".join(parts), frozenset(parts))

    def _leaves(self, forest: Forest, root: int) -> Iterator[tuple[int, str]]:
        """Each with the tests that send a row left on its way. Earlier leaves imply the rest."""
        waiting: list[tuple[int, tuple[str, ...]]] = [(root, ())]
        while waiting:
            node, tests = waiting.pop()
            if forest.splits.feature[node] == LEAF:
                yield node, " AND ".join(tests)
            else:
                waiting += [
                    (int(forest.splits.right[node]), tests),
                    (node + 1, (*tests, self._goes_left(forest, node))),
                ]

    def _goes_left(self, forest: Forest, node: int) -> str:
        value = self._program.features[forest.splits.feature[node]]
        codes = forest.codes_going_left(node)
        if codes is None:
            test = f"{value} <= {self._dialect.threshold(float(forest.splits.threshold[node]))}"
        else:
            test = _is_among(value, codes)
        return f"({test} OR {value} IS NULL)" if forest.splits.missing_left[node] else test

    def _case(self, leaves: list[tuple[int, str]], values: Floats) -> str:
        def value(leaf: int) -> str:
            return self._dialect.number(float(values[leaf]))

        *earlier, (last, _) = leaves
        whens = "".join(f"\n      WHEN {tests} THEN {value(leaf)}" for leaf, tests in earlier)
        return f"CASE{whens}\n      ELSE {value(last)} END" if earlier else value(last)
