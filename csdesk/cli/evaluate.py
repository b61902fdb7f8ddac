"""`csdesk evaluate`: check a saved model on newer cases, or against a rival."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from csdesk.cli.facts import effect_facts, result_facts
from csdesk.cli.printing import pick_fields, print_findings, print_result, terminal_runner
from csdesk.cli.reading_arguments import case_files_of, reading_of
from csdesk.cli.report import write_page
from csdesk.engine.analysis.fairness import describe_grouping, describe_proxies, named_groupings
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amounts_like, count, figure, quote
from csdesk.engine.costs.effects import describe_measured_effect
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.evaluation.verdict import headline, provenance
from csdesk.engine.monitoring.check import Check, check_model
from csdesk.engine.monitoring.intake import CheckOptions
from csdesk.engine.monitoring.records import Sources, read_records
from csdesk.engine.monitoring.rivals import (
    Rival,
    against_model,
    against_model_unpriced,
    against_score,
    describe_rival,
    disagreement_frame,
)
from csdesk.engine.monitoring.sentences import (
    band_table,
    describe_chances,
    describe_result,
    describe_saving,
    describe_shift,
    describe_verdict,
    record_check,
)
from csdesk.engine.pipeline.renewing import adopt_measured, recalibrate
from csdesk.engine.pipeline.retraining import retrain
from csdesk.engine.report.check_memo import check_html
from csdesk.engine.report.memo import check_memo_suffix
from csdesk.engine.storage.model_file import SavedModel, load_model, save_model
from csdesk.engine.storage.project_file import load_training_rows

_COLUMNS_LISTED = 10


def run(options: Namespace) -> None:
    """Check the model on the data, write the files that were asked for, and print the result."""
    _check_options(options)
    runner = terminal_runner(options.threads)
    saved = load_model(options.model)
    reading = reading_of(options)
    outcomes_reading = replace(reading, sheet=options.outcomes_sheet, header=None, types=())
    files = case_files_of(options, options.data)
    sources = Sources(files, options.outcomes, options.key, outcomes_reading, options.unlisted)
    check = check_model(saved, read_records(saved, sources, runner), runner, _options_of(options))
    print_findings(check.findings)
    costs = check.model.costs
    rival = _find_rival(options, check, runner)
    lines = [
        describe_result(check) if check.evaluation or check.selection else "",
        describe_saving(check),
        *_list_months(check),
        *map(describe_measured_effect, check.trial.effects),
        *_list_bands(check),
        describe_chances(check),
        describe_shift(check),
        *_list_shifts(check),
    ]
    lines += (
        f"{describe_grouping(grouping)} {describe_proxies(grouping)}"
        for grouping in named_groupings(check.groupings, check.model.names)
    )
    if rival:
        lines += describe_rival(rival, costs.unit), rival.how
    lines.append(describe_verdict(check))
    if options.report:
        about_rival = f"{describe_rival(rival, costs.unit)} {rival.how}" if rival else ""
        html = check_html(record_check(check, about_rival), check.model, saved.card)
        write_page(html, options.report)
        lines.append(f"Wrote {options.report}.")
    for path, renewed in list(_renew(options, check, runner)):
        save_model(renewed, path)
        evaluation = renewed.card.evaluation
        lines.append(f"Saved {path}. {headline(evaluation, costs.unit)} {provenance(evaluation)}")
    if rival and options.disagreements:
        write_table([disagreement_frame(rival, costs)], options.disagreements, runner)
        lines.append(f"Wrote {count(len(rival.disagreements), 'case')} to {options.disagreements}.")
    print_result(
        options.json,
        _facts(check, rival),
        map(check.model.in_words, filter(None, lines)),
        check.findings,
    )


def _options_of(given: Namespace) -> CheckOptions:
    """Return the options of the check, as the engine takes them."""
    return CheckOptions(
        assumptions=tuple(given.set or ()),
        date=given.date,
        acted=given.acted,
        acted_as=tuple(given.acted_as or ()),
        left_alone=given.left_alone,
        is_sample=given.sample and given.sample == "yes",
        batches=given.batches,
        all_complete=given.all_complete,
    )


def _renew(options: Namespace, check: Check, runner: Runner) -> Iterator[tuple[Path, SavedModel]]:
    """Yield each new model that was asked for, after the path to save it to."""
    if options.recalibrate:
        yield options.recalibrate, recalibrate(check, runner)
    if options.adopt:
        yield options.adopt, adopt_measured(check, runner)
    if options.retrain:
        yield options.retrain, retrain(check, load_training_rows(options.model, runner), runner)


def _check_options(options: Namespace) -> None:
    """Raise `InputError` for options that conflict, or for files that cannot be written."""
    models = options.recalibrate, options.retrain, options.adopt
    outputs = list(filter(None, (*models, options.disagreements, options.report)))
    if options.report:
        check_memo_suffix(options.report)
    if options.left_alone and options.acted:
        raise InputError("--left-alone says that nothing was done, and so goes without --acted.")
    for output in outputs:
        check_output(
            output,
            [options.model, options.data, options.outcomes, options.against, options.history],
        )
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Each file to write needs a name of its own.")
    if (options.key or options.outcomes_sheet) and not options.outcomes:
        raise InputError("--key and --outcomes-sheet are for a second file, and need --outcomes.")
    if options.disagreements and not (options.against or options.against_score):
        raise InputError("--disagreements needs --against or --against-score.")


def _find_rival(options: Namespace, check: Check, runner: Runner) -> Rival | None:
    """Compare the model with `--against` or `--against-score`, or return None without either."""
    if options.against_score:
        check.records.table.column(options.against_score)  # a wrong name fails first
        return against_score(
            check.require_outcomes("Comparing with a score"), options.against_score, runner
        )
    if options.against and check.assessment and check.spending:
        return against_model(check.assessment, options.against, runner)
    if options.against:
        return against_model_unpriced(check, options.against, runner)
    return None


def _list_months(check: Check) -> Iterator[str]:
    """Yield a heading and a line with the saving of each month, if there are months."""
    spell = amounts_like((month.saved for month in check.months), check.model.costs.unit)
    if check.months:
        yield f"By the month of {quote(check.date or '')}:"
    for month in check.months:
        ends = f" ({' to '.join(map(spell, month.interval))})" if month.interval else ""
        cases = count(month.rows, "case")
        yield f"  {month.month}: {spell(month.saved)} per case{ends}, on {cases}"


def _list_bands(check: Check) -> Iterator[str]:
    """Yield a line with the measured effect in each band of chances."""
    for chances, acted, left_alone, effect, interval in band_table(check)[1:]:
        rates = f" ({interval}): {acted} against {left_alone}" if interval else ""
        yield f"  at chances of {chances}, the effect is {effect}{rates}"


def _list_shifts(check: Check) -> Iterator[str]:
    """Yield a line for each column that has shifted enough to mention."""
    for position, shift in enumerate(check.shifts):
        if shift.is_marked or (
            position < _COLUMNS_LISTED and shift.psi > max(0.1, 3 * shift.noise)
        ):
            yield (
                f"  {shift.column}: stability index {figure(shift.psi, '.2f')}, where luck gives "
                f"{figure(shift.noise, '.2f')}"
            )


def _facts(check: Check, rival: Rival | None) -> dict[str, object]:
    """Return the result as `--json` prints it."""
    diagnosis = check.diagnosis
    join_keys = (
        "key matched cases_without_outcome outcomes_without_case repeated_cases "
        "repeated_outcomes conflicting"
    )
    facts: dict[str, object] = {
        "rows": len(check.rows),
        "result": check.evaluation
        and result_facts(check.evaluation, check.model.costs, check.groupings),
        "promised": pick_fields(check.promised, "saved interval"),
        "months": [
            pick_fields(month, "month rows saved interval predicted observed")
            for month in check.months
        ],
        "chances": [
            pick_fields(rate, "outcome predicted observed is_off") for rate in diagnosis.rates
        ],
        "shift": [pick_fields(shift, "column psi noise is_marked") for shift in check.shifts],
        "join": pick_fields(check.records.join, join_keys),
        "coverage": [
            pick_fields(coverage, "action rows known cost expected_cost")
            for coverage in check.coverage
        ],
        "effects": effect_facts(check.trial.effects),
        "effect_bands": [
            {"chances": band.chances} | (pick_fields(band.effect, "action measured interval") or {})
            for band in check.trial.bands
        ],
        "earned": check.spending and check.spending.total(check.spending.against.saved),
        "verdict": diagnosis.verdict,
        "reason": diagnosis.reason,
    }
    if rival:
        money = rival.money
        facts["against"] = {
            "cost": money and money.cost,
            "difference": money and money.saved,
            "interval": money and money.interval,
            "disagree": len(rival.disagreements),
        }
    return facts
