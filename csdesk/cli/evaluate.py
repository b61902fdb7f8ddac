"""`csdesk evaluate`"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from csdesk.cli.facts import result_facts
from csdesk.cli.printing import keys_of, print_findings, print_result, terminal_runner
from csdesk.cli.reading_arguments import case_files_of, reading_of
from csdesk.engine.analysis.fairness import describe_grouping, describe_proxies, named_groupings
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import amounts_like, count, figure
from csdesk.engine.data.tables.writing import write_table
from csdesk.engine.evaluation.verdict import headline, provenance
from csdesk.engine.monitoring.check import Check, check_model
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
    describe_chances,
    describe_saving,
    describe_shift,
    describe_verdict,
)
from csdesk.engine.pipeline.renewing import recalibrate, retrain
from csdesk.engine.storage.model_file import load_model, save_model

_COLUMNS_LISTED = 10


def run(options: Namespace) -> None:
    _check_options(options)
    runner, saved, reading = (
        terminal_runner(options.threads),
        load_model(options.model),
        reading_of(options),
    )
    alike = replace(reading, sheet=options.outcomes_sheet, header=None, types=())
    records = read_records(
        saved,
        Sources(case_files_of(options, options.data), options.outcomes, options.key, alike),
        runner,
    )
    check = check_model(saved, records, runner, options.set or (), options.date)
    print_findings(check.findings)
    costs, rival = check.model.costs, _find_rival(options, check, runner)
    lines = [
        describe_saving(check),
        *_list_months(check),
        describe_chances(check),
        describe_shift(check),
        *_list_shifts(check),
    ]
    lines += (
        f"{describe_grouping(each)} {describe_proxies(each)}"
        for each in named_groupings(check.groupings, check.model.names)
    )
    if rival:
        lines += describe_rival(rival, costs.unit), rival.how
    lines.append(describe_verdict(check))
    wanted = (options.recalibrate, recalibrate), (options.retrain, retrain)
    for path, new in [(path, renew(check, runner)) for path, renew in wanted if path]:
        save_model(new, path)
        evaluation = new.card.evaluation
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


def _check_options(options: Namespace) -> None:
    outputs = list(filter(None, (options.recalibrate, options.retrain, options.disagreements)))
    for output in outputs:
        check_output(
            output,
            [options.model, options.data, options.outcomes, options.against, options.history],
        )
    if len({each.resolve() for each in outputs}) < len(outputs):
        raise InputError("Each file to write needs a name of its own.")
    if (options.key or options.outcomes_sheet) and not options.outcomes:
        raise InputError("--key and --outcomes-sheet are for a second file, and need --outcomes.")
    if options.disagreements and not (options.against or options.against_score):
        raise InputError("--disagreements needs --against or --against-score.")


def _find_rival(options: Namespace, check: Check, runner: Runner) -> Rival | None:
    if options.against_score:
        check.records.table.column(options.against_score)
        return against_score(
            check.require_outcomes("Comparing with a score"), options.against_score, runner
        )
    if options.against and check.assessment and check.spending:
        return against_model(check.assessment, options.against, runner)
    return against_model_unpriced(check, options.against, runner) if options.against else None


def _list_months(check: Check) -> Iterator[str]:
    spell = amounts_like((each.saved for each in check.months), check.model.costs.unit)
    for each in check.months:
        ends = f" ({' to '.join(map(spell, each.interval))})" if each.interval else ""
        yield f"  {each.month}: {spell(each.saved)} per case{ends}, on {count(each.rows, 'case')}"


def _list_shifts(check: Check) -> Iterator[str]:
    for at, each in enumerate(check.shifts):
        if each.is_marked or (at < _COLUMNS_LISTED and each.psi > max(0.1, 3 * each.noise)):
            yield (
                f"  {each.column}: stability index {figure(each.psi, '.2f')}, where luck gives "
                f"{figure(each.noise, '.2f')}"
            )


def _facts(check: Check, rival: Rival | None) -> dict[str, object]:
    diagnosis, join = (
        check.diagnosis,
        "key matched cases_without_outcome outcomes_without_case repeated_cases "
        "repeated_outcomes conflicting",
    )
    facts: dict[str, object] = {
        "rows": len(check.rows),
        "result": check.evaluation
        and result_facts(check.evaluation, check.model.costs, check.groupings),
        "promised": keys_of(check.promised, "saved interval"),
        "months": [
            keys_of(each, "month rows saved interval predicted observed") for each in check.months
        ],
        "chances": [keys_of(each, "outcome predicted observed is_off") for each in diagnosis.rates],
        "shift": [keys_of(each, "column psi noise is_marked") for each in check.shifts],
        "join": keys_of(check.records.join, join),
        "coverage": [
            keys_of(each, "action rows known cost expected_cost") for each in check.coverage
        ],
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
