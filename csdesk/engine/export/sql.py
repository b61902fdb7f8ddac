"""Exporting a model as one SELECT of a table's columns, the decision and the probabilities."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csdesk.engine.base.arrays import Floats
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import row_blocks
from csdesk.engine.base.wording import figure, listing
from csdesk.engine.data.recipe.expressions import Call, Expression, Lookup, Steps, When, names_in
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.program import Program, Trees, describe
from csdesk.engine.export.sql_dialects import Dialect, Join, Value, aliased
from csdesk.engine.export.sql_queue import NUMBERED, POSITION, write_queue
from csdesk.engine.export.sql_reading import ColumnReader
from csdesk.engine.forest.flat import LEAF, Forest

_TYPES = {
    ColumnType.NUMBER: "a number, or text as in training",
    ColumnType.CATEGORY: "text",
    ColumnType.DATE: "a date, a timestamp, or text in digits",
}
_TREES_IN_A_SUM = 20
_LONGEST_LIST = 4
_MOST_COLUMNS = 1600  # PostgreSQL's limit
_LEAVES_IN_A_SUM = 1500
_MOST_ARGUMENTS = 50
_FLAGS = "flags__"
_TERM = re.compile(r"'(?:[^']|'')*'|\b\w+__\w+|\b\d[\d.]*(?:e[+-]?\d+)?")


def write_sql(program: Program, dialect: Dialect, table: str) -> bytes:
    """Return the query that decides each row of a table. A dot in `table` follows a schema."""
    quoted_table = ".".join(map(dialect.name, table.split(".")))
    actions = enumerate(program.actions)
    whens = " ".join(f"WHEN {at} THEN {dialect.text(name)}" for at, name in actions)
    notes = [f"For {dialect.title}.", *describe(program, _TYPES, "NULL")]
    outputs = program.outputs | {program.flags: _FLAGS}
    names = [source.spec.name for source in program.inputs]
    longest = dialect.longest_name
    if too_long := [name for name in (*outputs, *names) if longest and len(name) > longest]:
        raise InputError(f"{listing(too_long)} is too long a name for {dialect.title}.")
    if queue := program.queue:
        values = [*queue.names, *outputs.values()]
        scored = _select(
            program, dialect, NUMBERED, {name: name for name in values}, values, POSITION
        )
        ordered = replace(
            dialect, row_order=dialect.row_order.format(", ".join(map(dialect.name, names)))
        )
        query = write_queue(queue, ordered, quoted_table, scored, whens, outputs)
        notes.append(f"{POSITION} numbers the rows. Of equal cases, the earlier wins.")
    else:
        decision = {"decision": f"CASE {program.action} {whens} END"}
        query = _select(
            program, dialect, quoted_table, decision | outputs, [program.action, *outputs.values()]
        )
    comment = "".join(f"-- {line}\n" for line in notes)
    text = f"{comment}{query}\n"
    return text.encode("ascii" if text.isascii() else dialect.encoding)


def _select(
    program: Program,
    dialect: Dialect,
    table: str,
    outputs: dict[str, str],
    needed: list[str],
    kept: str = "*",
) -> str:
    """Return a SELECT of the table's `kept` columns and the outputs.

    `outputs` gives each output's SQL by its name, and `needed` names the values that those read.
    """
    source = f"{table} AS csdesk_case"
    steps = _in_steps(_Writer(program, dialect).values(), needed)
    _check_size(steps, dialect)
    if dialect.join is Join.STEPWISE:
        joins = "\n".join(dialect.step(step, f"csdesk_{at}") for at, step in enumerate(steps, 1))
        return f"SELECT csdesk_case.{kept},\n{aliased(outputs, dialect)}\nFROM {source}\n{joins}"
    chain = _chain(steps, needed, dialect, source)
    last = f"csdesk_{len(steps)}"
    if dialect.join is Join.WHOLE_ROW:
        return f"{chain}\nSELECT csdesk_row.{kept},\n{aliased(outputs, dialect)}\nFROM {last}"
    if dialect.join is Join.JSON:
        packed = (
            f"{chain}\nSELECT json_array(json_array({', '.join(outputs.values())})) FROM {last}"
        )
        joined = f"{source}, json_each((\n{packed}\n)) AS csdesk"
        fields = {name: f"json_extract(csdesk.value, '$[{at}]')" for at, name in enumerate(outputs)}
        return f"SELECT csdesk_case.{kept},\n{aliased(fields, dialect)}\nFROM {joined}"
    inner = f"{chain}\nSELECT\n{aliased(outputs, dialect)}\nFROM {last}"
    joined = f"{source} CROSS JOIN LATERAL (\n{inner}\n) AS csdesk"
    return f"SELECT csdesk_case.{kept}, csdesk.*\nFROM {joined}"


def _in_steps(values: list[Value], needed: list[str]) -> list[list[Value]]:
    """Group the values that the needed ones depend on into steps, each as early as it can be."""
    used = set(needed)
    for value in reversed(values):
        if value.name in used:
            used |= value.needs
    depths: dict[str, int] = {}
    steps = defaultdict(list)
    for value in values:
        if value.name in used:
            depths[value.name] = 1 + max((depths[name] for name in value.needs), default=0)
            steps[depths[value.name]].append(value)
    return [steps[depth] for depth in sorted(steps)]


def _check_size(steps: list[list[Value]], dialect: Dialect) -> None:
    """Raise InputError if there are more steps, or a longer expression, than the engine takes."""
    if len(steps) > dialect.most_steps:
        raise InputError(
            f"This decision takes {len(steps)} steps, and {dialect.title} can join "
            f"{dialect.most_steps}. Simplify the cost formulas, or export it for another engine."
        )
    values = (value for step in steps for value in step)
    if (most := dialect.most_terms) and any(
        len(_TERM.findall(value.sql)) > most for value in values
    ):
        raise InputError(
            f"A tree of this model is too large for {dialect.title}. Prune it further."
        )


def _chain(steps: list[list[Value]], needed: list[str], dialect: Dialect, source: str) -> str:
    """Return a WITH clause, whose steps pass on the values that later ones need."""
    last_use = {name: at for at, step in enumerate(steps) for value in step for name in value.needs}
    last_use |= dict.fromkeys(needed, len(steps))
    live: list[str] = []
    clauses = []
    for at, step in enumerate(steps):
        live = [name for name in live if last_use[name] > at]
        items = [f" {name}" for name in live]
        items += [f"\n    {value.sql} AS {value.name}" for value in step]
        live += (value.name for value in step)
        if len(live) > _MOST_COLUMNS:
            raise InputError(
                f"SQL can work with {figure(_MOST_COLUMNS)} columns. This needs "
                f"{figure(len(live))}."
            )
        origin = f"\n  FROM csdesk_{at}" if at else ""
        if dialect.join is Join.WHOLE_ROW:
            items.insert(0, " csdesk_row" if origin else f" {dialect.whole_row} AS csdesk_row")
            origin = origin or f"\n  FROM {source}"
        clauses.append(
            f"csdesk_{at + 1} AS (\n  SELECT{','.join(items)}{origin}{dialect.barrier}\n)"
        )
    return f"WITH {', '.join(clauses)}"


def _is_among(value: str, codes: list[int], dialect: Dialect) -> str:
    """Return the test that a value is one of these sorted codes.

    It is never a long IN list, of which DuckDB would make a join.
    """
    if codes == list(range(len(codes))):
        return f"{value} < {len(codes)}"
    if len(codes) <= _LONGEST_LIST:
        return f"{value} IN ({', '.join(map(str, codes))})"
    members = set(codes)
    marks = "".join("01"[code in members] for code in range(codes[-1] + 1))
    start = f"{dialect.as_integer.format(value)} + 1"
    return f"{dialect.call('substr', repr(marks), start, 1)} = '1'"


class _Writer:
    """Turns a program's inputs, arithmetic and trees into SQL values."""

    def __init__(self, program: Program, dialect: Dialect) -> None:
        self._program = program
        self._dialect = dialect

    def values(self) -> list[Value]:
        """Return every value of the program, each after those that it needs."""
        program = self._program
        readers = [ColumnReader(source, self._dialect) for source in program.inputs]
        return [
            *(value for reader in readers for value in reader.values),
            self._flags(readers),
            *self._arithmetic(program.before),
            *(value for trees in program.all_trees for value in self._sums(trees)),
            *self._arithmetic(program.after),
        ]

    def _flags(self, readers: list[ColumnReader]) -> Value:
        """Return the value that joins the flags of all the inputs into one text."""
        dialect = self._dialect
        tests = {flag: test for reader in readers for flag, test in reader.flags.items()}
        texts = [
            f"\n      CASE WHEN {test} THEN {dialect.text(f'; {flag}')} ELSE '' END"
            for flag, test in tests.items()
        ]
        texts = texts or ["''"]
        while len(texts) > 1:
            texts = [
                dialect.call("concat", *texts[block], "''")
                for block in row_blocks(len(texts), _MOST_ARGUMENTS)
            ]
        names = {value.name for reader in readers for value in reader.values}
        needs = frozenset(names & set(re.findall(r"\w+", " ".join(tests.values()))))
        return Value(_FLAGS, dialect.call("substr", texts[0], 3, 4000), needs, is_text=True)

    def _arithmetic(self, steps: Steps) -> list[Value]:
        return [
            Value(name, self._spell(expression), frozenset(names_in(expression)))
            for name, expression in steps.items()
        ]

    def _spell(self, expression: Expression) -> str:
        """Return an expression as SQL."""
        match expression:
            case Call(operation, arguments):
                values = list(map(self._spell, arguments))
                if len(operation) == 1:
                    return f"({f' {operation} '.join(values)})"
                return self._dialect.call(operation, *values)
            case When(left, comparison, right, then, otherwise):
                test = f"{self._spell(left)} {comparison} {self._spell(right)}"
                if_so = self._spell(then)
                if_not = self._spell(otherwise)
                if not self._dialect.has_booleans:
                    return f"CASE WHEN {test} THEN {if_so} WHEN NOT {test} THEN {if_not} END"
                return f"CASE ({test}) WHEN TRUE THEN {if_so} WHEN FALSE THEN {if_not} END"
            case Lookup(position, entries):
                usual = Counter(entries).most_common(1)[0][0]
                whens = (
                    f"WHEN {position} = {at} THEN {self._spell(entry)} "
                    for at, entry in enumerate(entries)
                    if entry != usual
                )
                return f"CASE {''.join(whens)}WHEN {position} >= 0 THEN {self._spell(usual)} END"
            case None:
                return f"CAST(NULL AS {self._dialect.double})"
        return expression if isinstance(expression, str) else self._dialect.number(expression)

    def _sums(self, summed: Trees) -> Iterator[Value]:
        """Yield the values that add up a forest's leaves: partial sums, then each whole one."""
        program = self._program
        (forest, leaf_values, sums) = summed
        needs = frozenset(
            program.features[feature] for feature in set(forest.splits.feature.tolist()) - {LEAF}
        )
        trees = [list(self._leaves(forest, int(root))) for root in forest.tree_starts[:-1]]
        size = int(np.clip(_LEAVES_IN_A_SUM // max(map(len, trees)), 1, _TREES_IN_A_SUM))
        size = size if self._dialect.most_terms else _TREES_IN_A_SUM
        for position, name in enumerate(sums):
            parts = {
                f"{name}_{block.start}": trees[block] for block in row_blocks(len(trees), size)
            }
            for part, batch in parts.items():
                sql = "\n    + ".join(self._case(tree, leaf_values[:, position]) for tree in batch)
                yield Value(part, sql, needs or frozenset([program.inputs[0].name]))
            yield Value(name, " + ".join(parts), frozenset(parts))

    def _leaves(self, forest: Forest, root: int) -> Iterator[tuple[int, str]]:
        """Yield each leaf of a tree, from left to right, with the condition for reaching it.

        The condition has only the tests that send a row left. The earlier leaves imply the rest.
        """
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
        """Return the condition under which a row goes left at this node."""
        value = self._program.features[forest.splits.feature[node]]
        codes = forest.codes_going_left(node)
        if codes is None:
            test = f"{value} <= {self._dialect.threshold(float(forest.splits.threshold[node]))}"
        else:
            test = _is_among(value, codes, self._dialect)
        return f"({test} OR {value} IS NULL)" if forest.splits.missing_left[node] else test

    def _case(self, leaves: list[tuple[int, str]], values: Floats) -> str:
        """Return one tree as a CASE expression that gives the value of a row's leaf."""

        def value(leaf: int) -> str:
            return self._dialect.number(float(values[leaf]))

        *earlier, (last, _) = leaves
        whens = "".join(f"\n      WHEN {tests} THEN {value(leaf)}" for leaf, tests in earlier)
        return f"CASE{whens}\n      ELSE {value(last)} END" if earlier else value(last)
