"""`csdesk score`"""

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

_CHANGED = (
    "Assumptions were changed for this list. The saving on past cases is for the earlier ones."
)


def run(options: Namespace) -> None:
    check_output(options.output, [options.model])
    if options.baseline and not (options.rank or options.control):
        raise InputError(
            "--baseline says what the gains of --rank are against, and needs that too."
        )
    saved = load_model(options.model)
    model = saved.model.assuming(options.set or ())
    runner, files = terminal_runner(options.threads), case_files_of(options, options.data)
    usual = default_action(model.policy, saved.card)
    if options.baseline:
        usual = model.costs.actions.index(model.costs.find_action(options.baseline))
    default = usual if options.rank else None
    control = ControlGroup(options.control, usual, model.costs) if options.control else None
    if options.rank or options.reasons or options.columns:
        # The card's sentences are for the assumptions that the model was saved with.
        card = (
            replace(saved.card, rule="", doubts=(*saved.card.doubts, _CHANGED))
            if options.set
            else saved.card
        )
        work = WorkList(model, card, saved.roles, default, options.columns, control=control)
        scored = work.write_file(files, options.output, options.reasons, runner)
    else:
        scored = score_file(model, files, options.output, runner, control)
    print_findings(scored.findings)
    print(scored.summary)
    if control:
        print(model.in_words(control.describe()))
    if default is not None:
        print(f"The gains are against {quote(model.costs.actions[default])} (--baseline).")
