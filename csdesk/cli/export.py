"""`csdesk export`"""

from argparse import Namespace

from csdesk.cli.printing import keys_of, print_result, terminal_runner
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.export.check import select_rows
from csdesk.engine.export.targets import TARGETS, export_model
from csdesk.engine.storage.model_file import load_model


def run(options: Namespace) -> None:
    check_output(options.output, [options.model, options.check])
    saved = load_model(options.model).model
    model = saved.assuming(options.set or ())
    runner = terminal_runner()
    cases = None
    if options.check:
        table = read_table(options.check, runner, model.columns, reading_of(options))
        cases = select_rows(model, table, slice(None))
    target = TARGETS[options.dialect if options.format == "sql" else options.format]
    if saved.policy.cutoffs and not (model.policy.cutoffs or target.is_exact_for(model.policy)):
        raise InputError(
            "This export keeps the limits by cut-offs, which were learned for the model's own "
            "assumptions. Train it again with --like and --set, and export that."
        )
    agreement, findings = export_model(model, target, options.output, options.table, cases, runner)
    lines = [f"Wrote {options.output}.", *(each.message for each in findings)]
    check = keys_of(agreement, "rows matching greatest_gap matching_alone")
    print_result(options.json, {"check": check}, lines, findings)
