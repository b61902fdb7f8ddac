"""The decision as the formulas of one row of a worksheet. An unknown value is the error #N/A."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import ROUND_FLOOR, Context
from functools import partial, reduce
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from csdesk.engine.data.encoding import Feature
from csdesk.engine.data.recipe.expressions import Call, Expression, Lookup, Steps, When
from csdesk.engine.data.tables.dates import SECONDS_PER_DAY, SERIAL_OF_1970
from csdesk.engine.data.tables.labels import EXACT
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.quantities import CLOCK
from csdesk.engine.export.inputs import Input
from csdesk.engine.export.program import Program, Trees
from csdesk.engine.forest.flat import LEAF, Forest

SHEET = "Decisions"
TABLES = "Model"
# Excel allows 8,192 characters and 64 levels, but its editor of names shows only about 2,000.
_LONGEST_PART = 600
_DEEPEST_PART = 25
_LONGEST_TEXT = 255
_FUNCTIONS = {
    "pow": "POWER",
    "abs": "ABS",
    "exp": "EXP",
    "ln": "LN",
    "floor": "INT",
    "coalesce": "IFERROR",
}
_HUGE = 1e300


class _Part(NamedTuple):
    """A piece of a formula, and how deeply it is nested."""

    text: str
    depth: int = 0


class RowFormulas:
    """The formulas of a row's working columns, and the columns of constants that they look up.

    The working starts at the sheet's column `first`, counted from 0. Its first columns hold the
    inputs' cells, and are left empty for the workbook to fill.
    """

    def __init__(self, program: Program, first: int) -> None:
        self._program = program
        self._first = first
        self.formulas = [""] * len(program.inputs)
        self.tables: list[Sequence[float | str]] = []
        self.cells: dict[str, str] = {}  # the address of each step, by its name
        self._filled_cells: dict[tuple[int, bool], str] = {}
        flags = [self._read(source, self._cell(at)) for at, source in enumerate(program.inputs)]
        self._add_steps(program.before)
        for trees in program.all_trees:
            self._add_trees(trees)
        self._add_steps(program.after)
        self.flags = self.let(f"MID({self._fold('&', flags)},3,9999)")

    def let(self, formula: str) -> str:
        """Add a working column with this formula, and return the address of its cell."""
        self.formulas.append(formula)
        return self._cell(len(self.formulas) - 1)

    def table(self, values: Sequence[float | str]) -> str:
        """Add a column of constants, and return its address."""
        self.tables.append(values)
        letters = xl_col_to_name(len(self.tables) - 1)
        return f"{TABLES}!${letters}$2:${letters}${len(values) + 1}"

    def _cell(self, at: int) -> str:
        return f"{SHEET}!${xl_col_to_name(self._first + at)}1"  # in a name, row 1 is the same row

    def _part(self, template: str, *parts: _Part) -> _Part:
        """Fill a template with parts. A result that has grown large gets a column of its own."""
        text = template.format(*(part.text for part in parts))
        depth = 1 + max(part.depth for part in parts)
        is_large = len(text) > _LONGEST_PART or depth > _DEEPEST_PART
        return _Part(self.let(text)) if is_large else _Part(text, depth)

    def _fold(self, operator: str, texts: Iterable[str]) -> str:
        """Join formulas with an operator, and move long runs to columns of their own."""
        join = partial(self._part, f"{{}}{operator}{{}}")
        # A chain of operators nests no deeper, however long it is.
        chain = reduce(lambda one, other: join(one, other)._replace(depth=0), map(_Part, texts))
        return chain.text

    def _read(self, source: Input, cell: str) -> str:
        """Add the input's value, and return the formula for its flag."""
        key = f"TRIM({cell})" if source.spec.notation == EXACT else f"LOWER(TRIM({cell}))"
        if source.is_label:
            codes = {re.sub(" +", " ", text): code for text, code in source.lowered_codes.items()}
            if source.spec.notation == EXACT:  # TRIM would also close the gaps inside
                key = f'{cell}&""'
                codes = source.codes
            keys = self.table([*codes, ""])
            places = self.table([*(code + 1 for code in codes.values()), 0])
            place = self.let(f"SUMPRODUCT(EXACT({keys},{key})*{places})")
            value = f"IF({place}>0,{place}-1,NA())"
        elif source.spec.type is ColumnType.DATE:
            value = _date(cell)
        else:
            value = _number(source, cell)
        self.cells[source.name] = value_cell = self.let(value)
        is_gap = f"SUMPRODUCT(--EXACT({self.table(source.gaps)},{key}))"
        if source.tells_others:
            self.cells[source.other] = self.let(f"IF(ISERROR({value_cell}),IF({is_gap},0,1),0)")
        if not source.flag:
            return '""'
        return f'IF(ISERROR({value_cell}),IF({is_gap},"",{self.table(["; " + source.flag])}),"")'

    def _add_steps(self, steps: Steps) -> None:
        for name, expression in steps.items():
            self.cells[name] = self.let(self._spell(expression).text)

    def _spell(self, expression: Expression) -> _Part:
        match expression:
            case Call(operation, arguments):
                slots = ["{}"] * len(arguments)
                template = (
                    f"{_FUNCTIONS[operation]}({','.join(slots)})"
                    if operation in _FUNCTIONS
                    else f"({operation.join(slots)})"
                )
                return self._part(template, *map(self._spell, arguments))
            case When(left, comparison, right, then, otherwise):
                parts = map(self._spell, (left, right, then, otherwise))
                return self._part(f"IF({{}}{comparison}{{}},{{}},{{}})", *parts)
            case Lookup(position, entries):
                # A word times 1 is an error, which is the unknown value.
                table = self.table(["unknown" if entry is None else entry for entry in entries])
                return _Part(f"(INDEX({table},{self.cells[position]}+1)*1)", 1)
            case str():
                return _Part(self.cells[expression])
        return _Part("NA()" if expression is None else _literal(expression))

    def _add_trees(self, trees: Trees) -> None:
        """Add a column for each sum of the trees.

        Each tree gives the number of its leaf, by which the leaf's values are looked up.
        """
        forest = trees.forest
        splits = trees.forest.splits
        numbers = forest.is_leaf.cumsum()
        parts = {}
        for node in reversed(range(len(numbers))):
            if splits.feature[node] == LEAF:
                parts[node] = _Part(str(numbers[node]))
            else:
                children = parts.pop(node + 1), parts.pop(int(splits.right[node]))
                parts[node] = self._part(
                    "IF({},{},{})", _Part(self._goes_left(forest, node)), *children
                )
        roots = [parts[int(root)].text for root in forest.tree_starts[:-1]]
        leaves = [self.let(root) if len(trees.sums) > 1 else root for root in roots]
        for name, values in zip(trees.sums, trees.leaf_values[forest.is_leaf].T, strict=True):
            table = self.table(values.tolist())
            self.cells[name] = self.let(
                self._fold("+", (f"INDEX({table},{leaf})" for leaf in leaves))
            )

    def _goes_left(self, forest: Forest, node: int) -> str:
        """Return the condition under which a case goes left at this node."""
        at = int(forest.splits.feature[node])
        missing_left = bool(forest.splits.missing_left[node])
        feature = self._program.predictor.features[at]
        codes = forest.codes_going_left(node)
        if codes is None:
            filled = self._filled(at, missing_left, -2 * _HUGE if missing_left else 2 * _HUGE)
            threshold = _threshold(feature, float(forest.splits.threshold[node]))
            return f"{filled}<={_literal(threshold)}"
        members = set(codes)
        marks = (
            "".join("01"[code in members] for code in range(len(feature.levels)))
            + "01"[missing_left]
        )
        text = f'"{marks}"' if len(marks) <= _LONGEST_TEXT else self.table([marks])
        return f'MID({text},{self._filled(at, False, len(feature.levels))}+1,1)="1"'

    def _filled(self, feature: int, missing_left: bool, instead: float) -> str:
        """Return the cell that holds a feature, or `instead` where the feature is missing."""
        if (feature, missing_left) not in self._filled_cells:
            value = self.cells[self._program.features[feature]]
            self._filled_cells[feature, missing_left] = self.let(
                f"IFERROR({value},{_literal(instead)})"
            )
        return self._filled_cells[feature, missing_left]


def _literal(value: float) -> str:
    text = repr(min(max(float(value), -9e307), 9e307)).removesuffix(".0").upper()
    return f"({text})" if value < 0 else text


def _threshold(feature: Feature, value: float) -> float:
    """Move a threshold to where it cannot matter that a spreadsheet compares only 15 digits."""
    if abs(value) >= _HUGE:
        return math.copysign(_HUGE, value)
    if feature.is_moment or CLOCK in feature.spec.units:
        seconds = SECONDS_PER_DAY if feature.is_moment else 3600
        nearest = round(value * seconds * 1000)
        return (nearest + (0.5 if nearest / 1000 / seconds <= value else -0.5)) / 1000 / seconds
    return float(Context(14, ROUND_FLOOR).create_decimal(repr(value)))


def _number(source: Input, cell: str) -> str:
    """Return the formula that reads a cell as a number."""
    typed = cell
    if CLOCK in source.spec.units:  # a spreadsheet holds a time as a share of a day
        typed = f"ROUND({cell}*86400,3)/3600"
        typed = f"IF({cell}>1,{cell},{typed})" if source.is_within_a_day else typed
    text = cell
    for sign in source.signs:
        text = f'SUBSTITUTE(LOWER({text}),"{sign}","")'
    parsed = f'_xlfn.NUMBERVALUE({text},"{source.spec.notation}","|")'
    as_text = "NA()" if CLOCK in source.spec.units else f'IF(TRIM({text})="",NA(),{parsed})'
    return f"IF(ISLOGICAL({cell}),{cell}*1,IF(ISNUMBER({cell}),{typed},{as_text}))"


def _date(cell: str) -> str:
    """Return the formula that reads a cell as days since 1970.

    The cell holds a date, or text such as 2025-12-31T23:59:00+01:00, which a spreadsheet leaves as
    text.
    """

    def part(start: int, length: int = 2) -> str:
        return f"MID({cell},{start},{length})"

    # Excel's calendar is wrong up to 1900. Any calendar repeats after 400 years, or 146,097 days.
    is_early = f"({part(1, 4)}*1<=1900)"
    serial_day = f"DATE({part(1, 4)}+400*{is_early},{part(6)},{part(9)})-146097*{is_early}"
    day = f"({serial_day}-{SERIAL_OF_1970})*86400"
    time = f"IF(LEN({cell})>10,{part(12)}*3600+{part(15)}*60+{part(18)},0)"
    zone = f'IF(LEN({cell})=25,({part(20, 1)}&"1")*({part(21)}*3600+{part(24)}*60),0)'
    endings = f'LEN({cell})=10,LEN({cell})=19,{part(20, 9)}="Z",{part(23, 1)}=":"'
    is_iso = f'AND({part(5, 1)}="-",OR({endings}))'
    # A spreadsheet takes 19970101 for a number.
    compact = f"DATE({part(1, 4)},{part(5)},{part(7)})"
    is_compact = f"YEAR({compact})*10000+MONTH({compact})*100+DAY({compact})={cell}"
    serial = f"IF(ABS({cell}-25000000)<15000000,IF({is_compact},{compact},NA()),{cell})"
    typed = f"ROUND(({serial}-{SERIAL_OF_1970})*86400,3)"
    return f"IF(ISNUMBER({cell}),{typed},IF({is_iso},{day}+{time}-{zone},NA()))/86400"
