"""The stored files of each release, and using one as the window would."""

from pathlib import Path

from csdesk.engine.base.runner import Runner
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import STORED_STAGES, Immediate, prepare, wire
from csdesk.engine.selection.spec import Spec

RELEASED = Path(__file__).parent / "released"


def reopened_run(project):
    """From the project's stored results, with no tree grown."""
    results, (target, costs) = project.results, project.costs[-1]
    ready = {
        stage: vars(results)[name] for name, stage in STORED_STAGES.items() if vars(results)[name]
    }
    ready |= {prepare: results.dataset, grow_forest: results.grown}
    spec = Spec(project.data, costs, project.options, project.scenarios.get(target, Scenario()))
    return wire(spec, Immediate(Runner(), ready))


def decide(model):
    cases = read_table(RELEASED / "cases.csv", Runner(), model.columns)
    return model.decide(cases, Runner())
