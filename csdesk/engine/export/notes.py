"""What an export says about itself."""

import json
from collections.abc import Mapping

from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.program import Program

LIMIT_NOT_CARRIED = "The model's limit spans a batch of cases, and this export does not carry it."


def describe(program: Program, types: Mapping[ColumnType, str], missing: str) -> list[str]:
    """Lines in which the user's names are escaped, so that none can end a comment."""

    def name(text: str) -> str:
        return json.dumps(text).replace("$", "\\u0024")

    model = program.model
    actions = ", ".join(map(name, model.costs.actions))
    return [
        f"Decides among {actions} from the chances of {name(model.predictor.target)}.",
        "Written by csdesk. It expects these inputs:",
        *(f"  {name(each.spec.name)}: {types[each.spec.type]}" for each in program.inputs),
        f"A missing value is {missing}. A label that training never saw counts as missing.",
        "A case whose costs are unknown gets no decision.",
        *([LIMIT_NOT_CARRIED] if model.policy.limit else []),
    ]
