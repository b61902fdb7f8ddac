"""Bringing the documents of earlier formats up to date, one version at a time.

A migration takes a version's document and the archive's members, and returns the next version's
document. It works on plain dictionaries, so no change to the working classes can break it.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Document = dict[str, Any]
Migration = Callable[[Document, dict[str, Any]], Document]

_TIE_RULES = "right_actions", "class_priority", "action_priority"
_FAMILIES = {"path": "path", "averaged": "pruned", "compact": "compact"}
_DATE_PARTS = {"weekday, 0 is Monday": "weekday", "day of the year": "season", "hour": "hour"}


def _model_1_to_2(old: Document, _: dict[str, Any]) -> Document:
    classes = old["costs"]["outcomes"]
    features = old["features"]
    dossier = old["dossier"]
    predictor = _pick_keys(old, "target", "calibration", "training_rows") | {
        "forest": {"smoothing": old["smoothing"], "is_refitted": old["refitted"]},
        "classes": classes,
        "features": [feature | {"spec": feature} for feature in features],
        # Format 1 pooled the classes. Equal rows give that spread under any base rates.
        "profiles": [
            feature | {"shares": [feature["shares"]] * len(classes)} for feature in features
        ],
    }
    rule = _pick_keys(old, *_TIE_RULES) | {"table": old["costs"]}
    policy = _pick_keys(old, "population", "limit") | {"rule": rule, "columns": old["cost_columns"]}
    card = _pick_keys(old, "evaluation", "unpruned_leaves") | (dossier or {})
    return {"predictor": predictor, "policy": policy, "card": card, "template": None}


def _project_1_to_2(old: Document, members: dict[str, Any]) -> Document:
    choices = old["pruning"]
    options = choices | {"growing": old["settings"], "smoothing": choices["smoothed"]}
    if choices["pick"] == "by_hand":
        leaves = choices["leaves_by_hand"]
        if {"forest/feature", "forest/tree_starts"} <= members.keys() and not choices["collapse"]:
            leaves = _leaves(members)  # the size that it came to
        options["pick"] = {"family": _FAMILIES[choices["track_by_hand"]], "leaves": leaves}
    results: Document | None = {}  # which the reader reports as unusable
    with suppress(LookupError, TypeError, ValueError):
        results = None if old["grown_on"] is None else _results_1_to_2(old, members)
    return old | {
        "scenarios": old["conditions"],
        "options": options,
        "curves": [rows for rows in ("training", "test") if choices[f"{rows}_curve"]],
        "results": results,
    }


def _results_1_to_2(old: Document, members: dict[str, Any]) -> Document:
    """Return a format 1 project's results, and rename the members of its survey in place."""
    choices = old["pruning"]
    contest = old["contest"]
    model = json.loads(bytes(members["model.json"])) if "model.json" in members else {}
    forest = {"smoothing": 0.0, "is_refitted": False}
    results = {"layout": old["grown_on"], "forest": forest, "is_ranked": False}
    if contest is None or not _is_current(contest, choices, model):
        return results
    for name in [name for name in members if name.startswith("contest/")]:
        members[name.replace("contest/", "survey/")] = members.pop(name)
    sizes = zip(*(contest[key] for key in ("cuts", "leaves", "depths", "bytes")), strict=True)
    survey = [dict(zip(("cut", "leaves", "depth", "bytes"), size, strict=True)) for size in sizes]
    if model and choices["pick"] in ("recommended", "compact"):
        # The saved model shows the choice, which a later release might not make again.
        kinds = [(candidate["leaves"], candidate["cut"] is None) for candidate in survey]
        reason = model["dossier"]["reason"]
        results["selection"] = {
            "cut": None,
            "candidate": kinds.index((_leaves(members), model["refitted"])),
            "reason": reason,
            "is_over_budget": reason.startswith("The budget cannot"),
        }
    return results | {"survey": survey}


def _is_current(contest: Document, choices: Document, model: Document) -> bool:
    """Return whether the stored survey is for the stored choices.

    Format 1 also kept outdated ones.
    """
    terms = contest["terms"]
    priced_by = contest["terms"]["priced_by"]
    stored_terms = terms["risk"], terms["calibrate"], terms["budget"], contest["smoothed"]
    current_terms = (
        choices["risk"],
        choices["calibrate"],
        choices["max_leaves"],
        bool(choices["smoothed"]),
    )
    return stored_terms == current_terms and (
        priced_by is None or priced_by["table"] == model.get("costs")
    )


def _model_2_to_3(old: Document, _: dict[str, Any]) -> Document:
    policy = old["policy"]
    card = old.get("card")
    template = old.get("template")
    policy["limits"] = [policy["limit"]] if policy["limit"] else []
    if card and (spending := card["evaluation"]["spending"]):
        spending["baseline"] = "today" if spending["today"] else spending["single_action"]
        spending["against"] = spending["today"] or spending["single"]
    if template:
        template["scenario"] = _scenario_2_to_3(template["scenario"])
        template["options"] = _options_2_to_3(template["options"])
    return old


def _project_2_to_3(old: Document, _: dict[str, Any]) -> Document:
    scenarios = {
        target: _scenario_2_to_3(scenario) for target, scenario in old["scenarios"].items()
    }
    return old | {"scenarios": scenarios, "options": _options_2_to_3(old["options"])}


def _options_2_to_3(old: Document) -> Document:
    """Unset a loss of "brier", which was the default and so is not the user's choice."""
    return old | {"loss": None if old["loss"] == "brier" else old["loss"]}


def _scenario_2_to_3(old: Document) -> Document:
    today = {"column": old["today"]} if old["today"] else None
    return old | {"limits": [old["limit"]] if old["limit"] else [], "today": today}


def _model_3_to_4(old: Document, _: dict[str, Any]) -> Document:
    policy = old["policy"]
    # “blank” became a word of formulas, except where a table knows that it is a column.
    named_blank = (
        column for column in policy["columns"] if column["name"].strip().lower() == "blank"
    )
    policy["rule"]["table"]["sources"] = [{"spec": spec, "levels": []} for spec in named_blank]
    if (card := old.get("card")) and (spending := card["evaluation"]["spending"]):
        spending["policies"] = _policies_of(spending, policy["rule"]["table"]["actions"])
    return old | {"predictor": _predictor_3_to_4(old["predictor"])}


def _policies_of(spending: Document, actions: list[str]) -> list[Document]:
    """Turn the savings against other ways to decide into each one's gain over the baseline."""
    against = spending["against"]
    baseline = spending["baseline"]
    is_against_today = baseline == "today" and spending["today"] is not None
    weight = spending["weight"] or 1
    by_outcome = [sum(counts) / weight for counts in zip(*spending["counts"], strict=True)]

    def policy(kind: str, other: Document, action: str = "") -> Document:
        shares = [[share * (name == action) for share in by_outcome] for name in actions]
        is_barred = spending["unlimited"] and other["cost"] < spending["single"]["cost"]
        return {
            "kind": kind,
            "action": action,
            "cost": other["cost"],
            "gain": against["saved"] - other["saved"],
            "breaks_limits": bool(is_barred and (action or kind == "half_cut")),
            "shares": shares if action else [],
        }

    proposed = policy("proposed", {"cost": against["cost"] - against["saved"], "saved": 0}) | {
        "interval": against["interval"],
        "shares": [[cases / weight for cases in row] for row in spending["counts"]],
    }
    singles = {spending["single_action"]: spending["single"], **spending["other_singles"]}
    others = "half_cut", "unlimited", *([] if is_against_today else ["today"]), "by_costs"
    return [
        proposed,
        policy("baseline", against, "" if is_against_today else baseline),
        *(policy("single", other, name) for name, other in singles.items() if name != baseline),
        *(policy(kind, spending[kind]) for kind in others if spending.get(kind)),
    ]


def _project_3_to_4(old: Document, _: dict[str, Any]) -> Document:
    results = old["results"]
    with suppress(LookupError, TypeError, AttributeError):  # the reader reports them as unusable
        if not isinstance(layout := results["layout"], int):
            layout["features"], recipe = _parts_as_steps(layout["features"])
            layout["parts"] = recipe["steps"]
        if fitted := results.get("fitted"):
            fitted["predictor"] = _predictor_3_to_4(fitted["predictor"])
    return old


def _predictor_3_to_4(old: Document) -> Document:
    features, recipe = _parts_as_steps(old["features"])
    return old | {"features": features, "recipe": recipe}


def _parts_as_steps(old_features: list[Document]) -> tuple[list[Document], Document]:
    """Turn each part of a date into a column of its own, and return the recipe that makes those."""
    features = []
    steps = []
    dates = {}
    taken = {feature["spec"]["name"] for feature in old_features}
    for feature in old_features:
        if not (part := feature["part"]):
            features.append(feature)
            continue
        date = feature["spec"]["name"]
        name = f"{date} ({part})"
        if name in taken:
            name += "_2"
        spec = {"name": name, "type": "number", "notation": ".", "missing": [], "part_of": date}
        features.append({"spec": spec, "levels": []})
        formula = f"{_DATE_PARTS[part]}([{date.replace(']', ']]')}])"
        steps.append({"name": name, "formula": formula, "part_of": date})
        dates[date] = feature
    return features, {"steps": steps, "sources": list(dates.values())}


def _leaves(members: dict[str, Any]) -> int:
    """Count the leaves of the model's forest, from the sizes of its arrays."""
    nodes = len(members["forest/feature"]) // 4
    trees = len(members["forest/tree_starts"]) // 4 - 1
    return (nodes + trees) // 2


def _pick_keys(document: Document, *keys: str) -> Document:
    return {key: document[key] for key in keys}


# The first of each migrates from version 1, so the current version is one more than their number.
MIGRATIONS: dict[str, list[Migration]] = {
    "model": [_model_1_to_2, _model_2_to_3, _model_3_to_4],
    "project": [_project_1_to_2, _project_2_to_3, _project_3_to_4],
}
