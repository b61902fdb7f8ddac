"""`csdesk inspect`"""

from argparse import Namespace

from csdesk.cli.printing import print_findings, print_result, terminal_runner
from csdesk.engine import workflow
from csdesk.engine.data.roles import suggest_roles
from csdesk.engine.data.summary import column_facts, describe_values
from csdesk.engine.wording import count


def run(options: Namespace) -> None:
    table = workflow.read_table(options.data, terminal_runner())
    findings = [*table.findings, *suggest_roles(table).findings()]
    width = max(map(len, table.names))
    lines = [
        f"{count(table.rows, 'row')}, {count(len(table.columns), 'column')}",
        *(
            f"{column.name:<{width}}  {column.type:<8}  {column.missing:>7,} missing  "
            f"{describe_values(column)}"
            for column in table.columns
        ),
    ]
    facts = {"rows": table.rows, "columns": list(map(column_facts, table.columns))}
    print_findings(findings)
    print_result(options.json, facts, lines, findings)
