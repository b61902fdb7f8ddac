"""`csdesk score`: decide every row of a file with a saved model."""

from argparse import Namespace
from dataclasses import replace

from csdesk.cli.printing import print_findings, terminal_runner
from csdesk.cli.reading_arguments import case_files_of
from csdesk.engine.base.files import check_output
from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.evaluation.gains import default_action
from csdesk.engine.report.work_list import WorkList
from csdesk.engine.scoring.control import ControlGroup
from csdesk.engine.scoring.files import score_file
from csdesk.engine.storage.model_file import load_model

_ASSUMPTIONS_CHANGED = (
    "Assumptions were changed for this list. The saving on past cases is for the earlier ones."
)


def run(options: Namespace) -> None:
    """Write the decisions, as a work list if that was asked for, and print a summary."""
    check_output(options.output, [options.model])
    if options.baseline and not (options.rank or options.control):
        raise InputError(
            "--baseline says what the gains of --rank are against, and needs that too."
        )
    saved = load_model(options.model)
    model = saved.model.assuming(options.set or ())
    runner = terminal_runner(options.threads)
    files = case_files_of(options, options.data)
    baseline_action = default_action(model.policy, saved.card)
    if options.baseline:
        baseline_action = model.costs.actions.index(model.costs.find_action(options.baseline))
    gains_against = baseline_action if options.rank else None
    control = (
        ControlGroup(options.control, baseline_action, model.costs) if options.control else None
    )
    if options.rank or options.reasons or options.columns:
        # The card's sentences are for the assumptions that the model was saved with.
        card = saved.card
        if options.set:
            card = replace(card, rule="", doubts=(*card.doubts, _ASSUMPTIONS_CHANGED))
        work = WorkList(model, card, saved.roles, gains_against, options.columns, control=control)
        scored = work.write_file(files, options.output, options.reasons, runner)
    else:
        scored = score_file(model, files, options.output, runner, control)
    print_findings(scored.findings)
    print(scored.summary)
    if control:
        print(model.in_words(control.describe()))
    if gains_against is not None:
        print(f"The gains are against {quote(model.costs.actions[gains_against])} (--baseline).")
