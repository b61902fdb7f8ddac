"""PMML 4.4: a chain of one sum of trees for each score, then the arithmetic and the decision."""

import re
from collections.abc import Iterable
from itertools import starmap
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.recipe.expressions import Call, Expression, Lookup, When, call, names_in
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.inputs import Input
from csdesk.engine.export.program import Program, Trees, describe
from csdesk.engine.forest.flat import LEAF, Forest
from csdesk.engine.forest.walks import node_depths

_TYPES = {
    ColumnType.NUMBER: "double",
    ColumnType.CATEGORY: "string",
    ColumnType.DATE: "double, days since 1970",
}
_COMPARISONS = {"<": "lessThan", "<=": "lessOrEqual", "=": "equal"}
_NUMBER = {"optype": "continuous", "dataType": "double"}
_TEXT = {"optype": "categorical", "dataType": "string"}
_GAP = -1.0  # what a marker of a missing value is first read as
_UNREAD = -1.5e308  # what an unknown text is first read as
_MOST_DEPTH = 200
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_pmml(program: Program) -> bytes:
    """Return the program as a PMML document."""
    if node_depths(program.trees.forest).max() > _MOST_DEPTH:
        raise InputError(
            f"PMML engines take trees up to {_MOST_DEPTH} deep. Prune the model further."
        )
    fields = map(_data_field, program.inputs)
    derived = [
        *(field for source in program.inputs for field in _read(source)),
        _derived("unread", _last_unread(program)),
        *(_derived(name, _spell(expression)) for name, expression in program.before.items()),
    ]
    segments = [
        *(
            _sum_of_trees(program, trees, at)
            for trees in program.all_trees
            for at in range(len(trees.sums))
        ),
        _decision(program),
    ]
    chain = _tag(
        "MiningModel",
        _tag("MiningSchema", *map(_mining_field, program.inputs)),
        _tag("LocalTransformations", *derived),
        _segmentation("modelChain", segments),
        functionName="regression",
    )
    notes = "\n".join(describe(program, _TYPES, "left out"))
    root = _tag(
        "PMML",
        _tag("Header", _tag("Application", name="csdesk"), description=notes),
        _tag("DataDictionary", *fields),
        chain,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    text = ElementTree.tostring(root, "unicode", xml_declaration=False)
    if _NOT_IN_XML.search(text):
        raise InputError("A name or a label holds a control character, which PMML cannot.")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _tag(tag: str, *children: Element, text: str | None = None, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.extend(children)
    element.text = text
    element.tail = "\n"
    return element


def _prefixed(name: str) -> str:
    """Return a step's name as a field's name, which is set apart from the user's columns."""
    return f"csdesk_{name}"


def _data_field(source: Input) -> Element:
    kind = _TEXT if source.spec.type is ColumnType.CATEGORY else _NUMBER
    return _tag("DataField", name=source.spec.name, **kind)


def _mining_field(source: Input) -> Element:
    if source.is_label:
        return _tag("MiningField", name=source.spec.name, invalidValueTreatment="asMissing")
    invalid = {"invalidValueTreatment": "asValue", "invalidValueReplacement": repr(_UNREAD)}
    return _tag("MiningField", name=source.spec.name, **invalid)


def _output(name: str, expression: Element, **attributes: str) -> Element:
    return _tag("OutputField", expression, name=name, feature="transformedValue", **attributes)


def _derived(name: str, expression: Element) -> Element:
    return _tag("DerivedField", expression, name=_prefixed(name), **_NUMBER)


def _schema(names: Iterable[str]) -> Element:
    return _tag(
        "MiningSchema",
        *(_tag("MiningField", name=name, invalidValueTreatment="asMissing") for name in names),
    )


def _segmentation(method: str, models: Iterable[Element]) -> Element:
    segments = (
        _tag("Segment", _tag("True"), model, id=str(at)) for at, model in enumerate(models, start=1)
    )
    return _tag("Segmentation", *segments, multipleModelMethod=method)


def _look_up(
    field: str, values: Iterable[tuple[object, object]], kind: str, **attributes: str
) -> Element:
    """Return the element that maps a field by (key, value) pairs to values of the type `kind`."""
    rows = (
        _tag("row", _tag("key", text=str(key)), _tag("value", text=str(value)))
        for key, value in values
    )
    pair = _tag("FieldColumnPair", field=field, column="key")
    return _tag(
        "MapValues",
        pair,
        _tag("InlineTable", *rows),
        outputColumn="value",
        dataType=kind,
        **attributes,
    )


def _read(source: Input) -> list[Element]:
    """Return the derived fields that turn a column into an input's value."""
    raw = f"{source.name}_raw"
    found = _tag("FieldRef", field=source.spec.name)
    if source.is_label:
        codes = dict.fromkeys(source.typed_gaps, _GAP) | source.codes
        found = _look_up(source.spec.name, codes.items(), "double", defaultValue=repr(_UNREAD))
    known = When(_GAP if source.is_label else _UNREAD, "<", raw, raw, None)
    fields = [_derived(raw, found), _derived(source.name, _spell(known))]
    if source.tells_others:
        is_other = call("coalesce", When(raw, "=", _UNREAD, 1.0, 0.0), 0.0)
        fields.append(_derived(source.other, _spell(is_other)))
    return fields


def _last_unread(program: Program) -> Element:
    """Return the number, from 1, of the last input that could not be read, or else 0."""

    def number(at: int, source: Input) -> Element:
        raw = f"{source.name}_raw"
        if_unread = _spell(When(raw, "=", _UNREAD, float(at), 0.0))
        return _apply("if", _apply("isMissing", _spell(raw)), _spell(0.0), if_unread)

    flagged = ((at, source) for at, source in enumerate(program.inputs, start=1) if source.flag)
    return _apply("max", *starmap(number, flagged), _spell(0.0), _spell(0.0))


def _apply(function: str, *arguments: Element) -> Element:
    return _tag("Apply", *arguments, function=function)


def _spell(expression: Expression) -> Element:
    """Return an expression as a PMML element."""
    match expression:
        case Call("coalesce", (value, fallback)):
            return _apply("if", _apply("isMissing", _spell(value)), _spell(fallback), _spell(value))
        case Lookup(position, entries):
            known = [(float(at), entry) for at, entry in enumerate(entries) if entry is not None]
            return _look_up(_prefixed(position), known, "double") if known else _spell(None)
        case Call(operation, arguments):
            result = _apply(operation, *map(_spell, arguments))
            # JPMML refuses a missing value in all but the four operators.
            return result if len(operation) == 1 else _if_present(arguments, result)
        case When(left, comparison, right, then, otherwise):
            test = _apply(_COMPARISONS[comparison], _spell(left), _spell(right))
            # Some engines take a comparison with a missing value for false.
            return _if_present((left, right), _apply("if", test, _spell(then), _spell(otherwise)))
        case str():
            return _tag("FieldRef", field=_prefixed(expression))
        case None:  # an `if` with no other branch
            return _apply("if", _apply("equal", _spell(0.0), _spell(1.0)), _spell(0.0))
    return _tag("Constant", text=repr(expression), dataType="double")


def _if_present(values: Iterable[Expression], result: Element) -> Element:
    """Wrap a result so that it is missing if any of the values is."""
    for operand in (value for value in values if not isinstance(value, float)):
        result = _apply("if", _apply("isNotMissing", _spell(operand)), result)
    return result


def _sum_of_trees(program: Program, trees: Trees, position: int) -> Element:
    """Return the model that adds up the leaf values for the sum at this position."""
    forest = trees.forest
    splits = trees.forest.splits

    def node(at: int, predicate: Element) -> Element:
        if splits.feature[at] == LEAF:
            return _tag("Node", predicate, score=repr(float(trees.leaf_values[at, position])))
        left = node(at + 1, _goes_left(program, forest, at))
        right = node(splits.right[at], _tag("True"))
        return _tag("Node", predicate, left, right)

    def tree(number: int) -> Element:
        used = sorted(set(splits.feature[forest.nodes_of(number)].tolist()) - {LEAF})
        schema = _schema(_prefixed(program.features[feature]) for feature in used)
        root = node(forest.tree_starts[number], _tag("True"))
        return _tag("TreeModel", schema, root, functionName="regression")

    output = _tag(
        "OutputField",
        name=_prefixed(trees.sums[position]),
        feature="predictedValue",
        isFinalResult="false",
        **_NUMBER,
    )
    added = _segmentation("sum", map(tree, range(forest.trees)))
    return _tag(
        "MiningModel",
        _schema(map(_prefixed, program.features)),
        _tag("Output", output),
        added,
        functionName="regression",
    )


def _goes_left(program: Program, forest: Forest, node: int) -> Element:
    """Return the predicate under which a case goes left at this node."""
    splits = forest.splits
    field = _prefixed(program.features[splits.feature[node]])
    codes = forest.codes_going_left(node)
    if codes is None:
        threshold = repr(float(splits.threshold[node]))
        test = _tag("SimplePredicate", field=field, operator="lessOrEqual", value=threshold)
    else:
        members = _tag("Array", text=" ".join(map(str, codes or [-1])), type="real")
        test = _tag("SimpleSetPredicate", members, field=field, booleanOperator="isIn")
    operator, join = ("isMissing", "or") if splits.missing_left[node] else ("isNotMissing", "and")
    presence = _tag("SimplePredicate", field=field, operator=operator)
    return _tag("CompoundPredicate", presence, test, booleanOperator=join)


def _decision(program: Program) -> Element:
    """Return the chain's last model, whose outputs hold the arithmetic after the trees."""
    needed = dict.fromkeys(
        name
        for expression in program.after.values()
        for name in names_in(expression)
        if name not in program.after
    )
    actions = list(enumerate(program.actions))
    decision = _look_up(
        _prefixed(program.action), ((float(at), name) for at, name in actions), "string"
    )
    flags = [(float(at), source.flag) for at, source in enumerate(program.inputs, start=1)]
    outputs = [
        _output("decision", decision, **_TEXT),
        *(_output(name, _spell(step), **_NUMBER) for name, step in program.outputs.items()),
        _output(program.flags, _look_up(_prefixed("flagged"), flags, "string"), **_TEXT),
    ]
    steps = (
        _output(_prefixed(name), _spell(expression), isFinalResult="false", **_NUMBER)
        for name, expression in (program.after | {"flagged": "unread"}).items()
    )
    return _tag(
        "RegressionModel",
        _schema(map(_prefixed, [*needed, "unread"])),
        _tag("Output", *steps, *outputs),
        _tag("RegressionTable", intercept="0"),
        functionName="regression",
    )
