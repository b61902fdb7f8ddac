"""`csdesk inspect`: show how a table is read."""

from argparse import Namespace

from csdesk.cli.printing import print_findings, print_result, terminal_runner
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.wording import figure
from csdesk.engine.data.repeats import count_duplicates
from csdesk.engine.data.roles import suggest_roles
from csdesk.engine.data.summary import column_facts, describe_reading, describe_values
from csdesk.engine.data.tables.reading import read_table


def run(options: Namespace) -> None:
    """Read the table, and print each column's type, missing count and values."""
    table = read_table(options.data, terminal_runner(), reading=reading_of(options))
    findings = [*table.findings, *suggest_roles(table).findings(), *count_duplicates(table)]
    width = max(map(len, table.names))
    lines = [
        describe_reading(table),
        *(
            f"{column.name:<{width}}  {column.type:<8}  {figure(column.missing):>7} missing  "
            f"{describe_values(column)}"
            for column in table.columns
        ),
    ]
    facts = {
        "rows": table.rows,
        "columns": list(map(column_facts, table.columns)),
        "sheets": table.sheets,
    }
    print_findings(findings)
    print_result(options.json, facts, lines, findings)
