"""`csdesk score`"""

from argparse import Namespace

from csdesk.cli.printing import print_findings, terminal_runner
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.files import check_output
from csdesk.engine.scoring.files import score_file
from csdesk.engine.storage.model_file import load_model


def run(options: Namespace) -> None:
    check_output(options.output, [options.model])
    model = load_model(options.model).model.assuming(options.set or ())
    runner = terminal_runner(options.threads)
    scored = score_file(model, options.data, options.output, runner, reading_of(options))
    print_findings(scored.findings)
    print(scored.summary)
