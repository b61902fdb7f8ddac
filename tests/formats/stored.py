"""The stored files of each release, and using one as the window would."""

from pathlib import Path

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, prepare, wire
from csdesk.engine.pruning.methods import rank_branches
from csdesk.engine.selection.fitting import fit
from csdesk.engine.selection.selector import select
from csdesk.engine.selection.size_curve import trace
from csdesk.engine.selection.spec import Spec
from csdesk.engine.selection.survey import survey_sizes

RELEASED = Path(__file__).parent / "released"


def reopened_run(project):
    """From the project's stored results, with no tree grown."""
    own, (target, costs) = project.results, project.costs[-1]
    stages = prepare, grow_forest, rank_branches, trace, survey_sizes, select, fit
    ready = {stage: each for stage, each in zip(stages, vars(own).values(), strict=True) if each}
    spec = Spec(project.data, costs, project.options, project.scenarios.get(target, Scenario()))
    return wire(spec, Immediate(Runner(), ready))


def decide(model):
    cases = read_table(RELEASED / "cases.csv", Runner(), model.columns)
    return model.decide(cases, Runner())
