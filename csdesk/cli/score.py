"""`csdesk score`"""

from argparse import Namespace

from csdesk.cli.printing import print_findings, terminal_runner
from csdesk.cli.reading_arguments import reading_of
from csdesk.engine.base.files import check_output
from csdesk.engine.pipeline import workflow


def run(options: Namespace) -> None:
    check_output(options.output, [options.model])
    model = workflow.load_model(options.model)
    runner = terminal_runner(options.threads)
    scored = workflow.score_file(model, options.data, options.output, runner, reading_of(options))
    print_findings(scored.findings)
    print(scored.summary)
