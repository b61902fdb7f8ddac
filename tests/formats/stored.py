"""The stored files of each release, and using one as the window would."""

from pathlib import Path

from csdesk.engine.base.runner import Runner
from csdesk.engine.pipeline import workflow
from csdesk.engine.selection.size_curve import explore

RELEASED = Path(__file__).parent / "released"


def model_of(project):
    """From the project's own parts, with no tree grown."""
    runner, choices, survey = Runner(), project.choices, project.survey
    dataset = project.data.prepare(runner)
    rule = workflow.review_costs(project.costs[-1][1], dataset, runner).require_rule()
    smoothed = survey.smoothed if survey else True
    ranked = workflow.rank_branches(
        project.grown, dataset.train, choices.risk, smoothed, rule, runner
    )
    if survey:
        selection = choices.select_candidate(survey)
    else:
        explored = explore(dataset, ranked, rule, choices.loss, runner)
        selection = choices.select_by_path(explored, can_collapse=False)
    pruned = workflow.prune(dataset, ranked, selection.cut, choices.calibrate, rule, runner)
    conditions = project.conditions[dataset.target].fitted_to(dataset, rule)
    return workflow.build_model(dataset, pruned, rule, conditions)


def decide(model):
    cases = workflow.read_table(RELEASED / "cases.csv", Runner(), model.columns)
    return model.decide(cases, Runner())
