"""`csdesk export`: write the whole decision as SQL, Python, Excel, ONNX or PMML."""

from argparse import Namespace

from csdesk.cli.printing import pick_fields, print_result, terminal_runner
from csdesk.cli.reading_arguments import case_files_of
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.evaluation.card import best_that_fits
from csdesk.engine.export.samples import select_rows
from csdesk.engine.export.targets import TARGETS, export_model, most_leaves, why_too_large
from csdesk.engine.scoring.opening import open_cases
from csdesk.engine.storage.model_file import load_model

_OTHER_NAMES = {"mariadb": "mysql", "mssql": "sqlserver", "xlsx": "excel"}


def run(options: Namespace) -> None:
    """Export the model, and with `--check` compare the export's decisions with csdesk's."""
    check_output(options.output, [options.model, options.check, options.history])
    stored = load_model(options.model)
    saved = stored.model
    model = saved.assuming(options.set or ())
    runner = terminal_runner()
    cases = None
    if options.check:
        table = open_cases(model, case_files_of(options, options.check), runner)
        cases = select_rows(model, table, slice(None))
    key = options.dialect if options.format == "sql" else options.format
    target = TARGETS[_OTHER_NAMES.get(key, key)]
    if reason := why_too_large(model, target):
        most = most_leaves(model, target)
        best = best_that_fits(stored.card.smaller, most)
        size = f"--leaves {best.leaves}" if best else f"--max-leaves {max(most, 1)}"
        raise InputError(
            f"{reason} {best.offer if best else 'A smaller forest may decide as well.'} "
            f"To make it, train again with --like {quote(options.model.name)} --prune auto {size}."
        )
    if saved.policy.cutoffs and not (model.policy.cutoffs or target.is_exact_for(model.policy)):
        raise InputError(
            "This export keeps the limits by cut-offs, which were learned for the model's own "
            "assumptions. Train it again with --like and --set, and export that."
        )
    agreement, findings = export_model(
        model, target, options.output, options.table, cases, runner, options.plain
    )
    lines = [f"Wrote {options.output}.", *(finding.message for finding in findings)]
    check = pick_fields(agreement, "rows matching greatest_gap matching_alone")
    print_result(options.json, {"check": check}, lines, findings)
