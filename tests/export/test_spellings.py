"""Cases that are typed and spelled in many ways: each export agrees with `score`, or flags them."""

import codecs
import io
import re
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import psutil
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.reading import read_table, table_from_frame
from csdesk.engine.export.check import compare
from csdesk.engine.export.engines import find_engine, recalculate
from csdesk.engine.export.excel import write_excel
from csdesk.engine.export.program import Program
from csdesk.engine.export.samples import ROW, Sample, select_rows
from csdesk.engine.export.targets import TARGETS, export_model, write_export
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.model import Model
from tests.support import BY_AMOUNT, CREDIT, dataset_of, loans, run_of

ROWS = 240
SPELLINGS = {
    "amount": [
        "{:.2f}".format,
        "${:,.2f}".format,
        lambda value: f"{value:,.2f} €".translate(str.maketrans(",.", ".,")),
        lambda value: f"({-value:,.2f})" if value < 0 else f" {value:.2f} ",
        lambda value: f"{abs(value):.2f}{'-' * (value < 0)}",
    ],
    "rate": [lambda value: f"{value / 100:.2f}", "{}%".format, "{} %".format],
    "weight": ["{:.1f}".format, "{:.1f} kg".format],
    "owner": [
        ("no", "yes").__getitem__,
        ("FALSE", "TRUE").__getitem__,
        str,
        ("N", "Y").__getitem__,
    ],
    "tariff": ["{:03}".format, str, "{:.1f}".format],
    "town": [str, str.upper, " {} ".format, lambda name: name.replace(" ", "  ")],
    "opened": [
        "{:%Y-%m-%d %H:%M:%S}".format,
        "{:%Y-%m-%dT%H:%M:%S}+02:00".format,
        "{:%d/%m/%Y %H:%M}".format,
        lambda at: f"{at.month}/{at.day}/{at:%y %I:%M %p}",
        "{:%d %b %Y %H:%M}".format,
    ],
    "called": ["{:%H:%M}".format, "{:%I:%M:%S %p}".format],
}
KEYS = "python", "sqlite", "duckdb", "postgresql", "mysql", "excel"


def cases():
    random = np.random.default_rng(0)
    moments = pd.Timestamp("2022-01-01") + pd.to_timedelta(
        random.integers(0, 10**6, (2 * ROWS)), "min"
    )
    frame = pd.DataFrame(
        {
            "amount": random.uniform(-2000, 9000, ROWS),
            "rate": random.integers(2, 40, ROWS),
            "weight": random.uniform(1, 30, ROWS),
            "owner": random.integers(0, 2, ROWS),
            "tariff": random.choice([7, 20, 31, 140], ROWS),
            "town": random.choice(["Den Haag", "Łódź", "eShop", "+ve", "İzmir", "ΒΟΛΟΣ"], ROWS),
            "opened": moments[:ROWS],
            "called": moments[ROWS:],
        }
    )
    risk = frame.rank(pct=True).sum(axis=1) + random.normal(0, 0.3, ROWS)
    return frame, np.where(risk > 4.3, "bad", "good")


def spelled(random, ways):
    frame, status = cases()
    texts = {name: frame[name].map(SPELLINGS[name][ways[name]]) for name in frame}
    gaps = {
        name: values.mask(random.random(ROWS) < 0.04, random.choice(["", "", "NA"]))
        for name, values in texts.items()
    }
    return pd.DataFrame(gaps).assign(status=status).to_csv(index=False).encode()


@cache
def trained(seed):
    """A model, its own table, and that table spelled otherwise."""
    random = np.random.default_rng(seed)
    usual_spellings = {name: seed % len(spellings) for name, spellings in SPELLINGS.items()}
    other = {name: random.integers(len(spellings)) for name, spellings in SPELLINGS.items()}
    if {usual_spellings["opened"], other["opened"]} == {
        2,
        3,
    }:  # one row cannot show that 3/4 is now in April
        other["opened"] = 0
    table = read_table(Pasted("past", spelled(random, usual_spellings)), Runner())
    dataset = prepare_dataset(
        table, suggest_roles(table).assign("status", Role.TARGET), SplitPlan(0)
    )
    model = run_of(dataset, CREDIT, prune="none").model
    return model, table, read_table(Pasted("new", spelled(random, other)), Runner(), model.columns)


def run(model, table, key, folder):
    """The rows that differ, and those that are flagged."""
    table = select_rows(model, table, slice(None))
    program, sample = Program(model, TARGETS[key].sees_batches), Sample(table, folder)
    file = folder / f"export{TARGETS[key].suffix}"
    file.write_bytes(write_export(program, TARGETS[key], "cases", sample))
    result = find_engine(key)(file, sample)
    return set(compare(model, table, result, Runner()).differing), set(
        np.flatnonzero(result["flags"].fillna("") != "")
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("key", KEYS)
def test_an_export_reads_cases_that_are_spelled_as_in_training_or_is_refused(key, seed, tmp_path):
    if not find_engine(key):
        pytest.skip(f"no engine for {TARGETS[key].title} is installed")
    model, table, _ = trained(seed)
    export = partial(
        export_model, model, TARGETS[key], tmp_path / "written", "cases", None, Runner()
    )
    if seed == 4 and key not in ("python", "excel"):  # SQL knows no names of months
        with pytest.raises(InputError, match=r"“opened”.*Load it as dates"):
            export()
        assert not (tmp_path / "written").exists()
        assert export(is_plain=True)[0].is_whole
    else:
        assert run(model, table, key, tmp_path) == (set(), set())
        assert export()[0].is_whole


@pytest.mark.parametrize(
    ("key", "seed"),
    [(key, seed) for at, key in enumerate(KEYS) for seed in range(12 if at < 3 else 2)],
)
def test_an_export_agrees_or_flags_the_row(key, seed, tmp_path):
    if not find_engine(key):
        pytest.skip(f"no engine for {TARGETS[key].title} is installed")
    model, usual_spellings, table = trained(seed)
    differing, flagged = run(model, table, key, tmp_path)
    assert differing <= flagged
    if seed % 5 != 4:  # and no export gets by through flagging every row
        assert run(model, usual_spellings.take(np.arange(40)), key, tmp_path)[1] == set()


@pytest.mark.parametrize("seed", range(4))
def test_sql_servers_query_keeps_its_limits_and_decides_alike_in_duckdb(seed, tmp_path):
    import duckdb
    import sqlglot
    from sqlglot import exp

    model, table, _ = trained(seed)
    if seed % 2:
        model = Model(
            model.predictor, replace(model.policy, limits=(Limit(LimitKind.SHARE, "deny", 0.3),))
        )
    agreement, (finding, *_) = export_model(
        model, TARGETS["sqlserver"], tmp_path / "q", "cases", None, Runner()
    )
    assert (agreement, "not checked in SQL Server" in finding.message) == (None, True)
    assert (tmp_path / "q").read_bytes().startswith(codecs.BOM_UTF8)
    assert "TRY_CAST(csdesk_case.[called]" not in (tmp_path / "q").read_text("utf-8")
    query = sqlglot.parse_one((tmp_path / "q").read_text("utf-8-sig"), "tsql")

    def depth(node):
        return 0 if node is None else 1 + depth(node.find_ancestor(exp.Case))

    assert max(map(depth, query.find_all(exp.Case))) <= 10
    assert not query.find(exp.Boolean)
    assert not [clause for clause in query.find_all(exp.With) if clause.parent is not query]
    assert not [literal for literal in query.find_all(exp.Literal) if not literal.this.isascii()]
    assert max(len(select.expressions) for select in query.find_all(exp.Select)) <= 4096
    assert (
        max(
            len(list(select.find_all(exp.Column, exp.Literal)))
            for select in query.find_all(exp.Alias)
        )
        <= 65_535
    )

    def portable(node):
        return exp.cast(node.expression, "text") if isinstance(node, exp.Convert) else node

    text = re.sub(r" COLLATE \w+| LIMIT 1\b", "", query.transform(portable).sql("duckdb"))
    text = text.replace("INNER JOIN LATERAL", "CROSS JOIN LATERAL")
    table = select_rows(model, table, slice(None))
    with duckdb.connect() as engine:
        engine.execute(
            "CREATE TABLE cases AS FROM read_csv(?, all_varchar = true)",
            [str(Sample(table, tmp_path).csv)],
        )
        result = engine.execute(text.replace(" AS REAL)", " AS DOUBLE)")).df()
    table = table.take(result[ROW].to_numpy(int))  # in its order, which settles ties
    assert compare(model, table, result, Runner()).differing == ()


@pytest.fixture
def jpmml():
    yield pytest.importorskip("jpmml_evaluator")
    for child in psutil.Process().children():  # it leaves its Java running
        if "jpmml_evaluator" in " ".join(child.cmdline()):
            child.terminate()


def test_jpmml_decides_rows_with_gaps_and_flags_what_it_cannot_read(jpmml, tmp_path):
    model, table, _ = trained(0)
    export_model(model, TARGETS["pmml"], tmp_path / "m.pmml", "cases", None, Runner())
    table = select_rows(model, table, slice(40))
    frame = pd.DataFrame(Sample(table, tmp_path).converted()).astype(object)
    rows = frame.where(frame.notna(), None).to_dict("records")
    evaluator = jpmml.make_evaluator(str(tmp_path / "m.pmml"), backend="py4j")
    result = pd.DataFrame([evaluator.evaluate(row) for row in rows])
    assert compare(model, table, result, Runner()).differing == ()
    assert (
        evaluator.evaluate(rows[0] | {"amount": "$1,200"})["flags"] == "unreadable number in amount"
    )
    assert evaluator.evaluate(rows[0] | {"town": "Bern"})["flags"] == "unseen category in town"


def test_a_workbook_keeps_to_excels_limits_and_finds_pasted_columns_by_name(tmp_path):
    import openpyxl

    model = run_of(dataset_of(loans(1200)), BY_AMOUNT, prune="none").model
    assert model.predictor.forest.leaves > 2000
    book = openpyxl.load_workbook(io.BytesIO(write_excel(Program(model), [[None] * 4] * 31)))
    formulas = [defined.attr_text for defined in book.defined_names.values()]
    formulas += (cell.value for cell in book["Decisions"][2] if cell.value)
    for formula in formulas:
        bare = re.sub('"[^"]*"', "", formula)
        assert len(formula) <= 8192
        assert (
            np.cumsum([(character == "(") - (character == ")") for character in bare]).max() <= 64
        )
        assert max(map(len, re.findall('"([^"]*)"', formula)), default=0) <= 255
    if not find_engine("excel"):
        pytest.skip("LibreOffice is not installed")
    new = loans(30, seed=3).iloc[:, ::-1].rename(columns=str.upper)
    book["Cases"].delete_rows(1, 40)
    for row in (list(new), *new.astype(object).where(new.notna(), None).to_numpy().tolist()):
        book["Cases"].append(row)
    book.save(tmp_path / "pasted.xlsx")
    result = recalculate(tmp_path / "pasted.xlsx", tmp_path)
    table = table_from_frame("new", new, Runner(), model.columns)
    assert compare(model, table, result[:30], Runner()).differing == ()
    assert result.decision[30] == ""
