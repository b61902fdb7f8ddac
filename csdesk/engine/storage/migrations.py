"""Bringing the documents of earlier formats up to date, one version at a time.

A migration takes a version's document and the archive's members, and returns the next version's
document. It works on plain dictionaries, so no change to the working classes can break it.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Document = dict[str, Any]
Migration = Callable[[Document, dict[str, Any]], Document]

_TIE_RULES = "right_actions", "class_priority", "action_priority"
_FAMILIES = {"path": "path", "averaged": "pruned", "compact": "compact"}
_PICKS = {"auto": "recommended", "global": "best", "none": "full"}


def _model_1_to_2(old: Document, members: dict[str, Any]) -> Document:
    classes, features, dossier = old["costs"]["outcomes"], old["features"], old["dossier"]
    predictor = _part(old, "target", "calibration", "training_rows") | {
        "forest": {"smoothing": old["smoothing"], "is_refitted": old["refitted"]},
        "classes": classes,
        "features": [each | {"spec": each} for each in features],
        # Format 1 pooled the classes. Equal rows give that spread under any base rates.
        "profiles": [each | {"shares": [each["shares"]] * len(classes)} for each in features],
    }
    rule = _part(old, *_TIE_RULES) | {"table": old["costs"]}
    policy = _part(old, "population", "limit") | {"rule": rule, "columns": old["cost_columns"]}
    card, template = _part(old, "evaluation", "unpruned_leaves") | (dossier or {}), None
    with suppress(LookupError, TypeError, ValueError):  # it has no memo, or an unreadable one
        template = _template_from_memo(old, _leaves(members))
    return {"predictor": predictor, "policy": policy, "card": card, "template": template}


def _template_from_memo(old: Document, leaves: int) -> Document:
    """The template, as far as the memo's words give it. Format 1 has it nowhere else."""
    facts, tested, population = old["dossier"]["facts"], old["evaluation"], old["population"]
    roles: Document = {}
    for role in ("identifier", "ignored", "target", "group", "time", "weight"):
        if names := facts.get(f"Role: {role}"):
            is_list = role in ("identifier", "ignored")
            roles |= dict.fromkeys(names.split(", ") if is_list else [names], role)
    test_file = facts.get("Test file", "").rpartition(", ")[0] or None
    test_rows = tested["rows"] if tested["source"] == "test" and not test_file else 0
    rates = zip(old["costs"]["outcomes"], population["real"] if population else (), strict=False)
    base_rates = [(name, rate) for name, rate in rates if rate]
    return {
        "columns": [*old["features"], *old["cost_columns"]],
        "roles": roles | {each["name"]: "feature" for each in old["features"]},
        "reading": {},
        "test_share": _round_share(test_rows, test_rows + old["training_rows"]),
        "test_file": test_file,
        "costs": old["costs"],
        "options": _options_from_memo(facts, leaves, old["smoothing"] > 0),
        "scenario": {"base_rates": base_rates, "limit": old["limit"], "today": None},
        "positive": None,
        "is_whole": False,
    }


def _round_share(part: int, whole: int) -> float:
    """The roundest share that comes to about this part."""
    shares = (round(part / whole * steps) / steps for steps in (20, 100))
    return next((each for each in shares if abs(each * whole - part) < 1), round(part / whole, 2))


def _options_from_memo(facts: dict[str, str], leaves: int, smoothed: bool) -> Document:
    text, _, weights = facts["Options of growing"].partition(", class weights ")
    phrases = f"{text}, {facts['Options of pruning']}".split(", ")
    said = dict(each.rsplit(" ", 1) for each in phrases)
    counts = "trees", "features per split", "max depth", "min leaf", "max leaves"
    numbers = {name.replace(" ", "_"): int(said.get(name, 0)) or None for name in counts}
    pairs = re.findall(r"(.+?)=([\d.,e+-]+)(?: and |$)", weights)
    growing = _part(said, "criterion", "kind", "engine") | numbers | {"seed": int(facts["Seed"])}
    growing["sample_share"] = float(said["sample share"].replace(",", "."))
    growing["class_weights"] = [(name, float(each.replace(",", "."))) for name, each in pairs]
    pick: object = "one_se" if "one se" in said else _PICKS.get(said["prune"], said["prune"])
    if pick == "recommended" and (said["kind"] == "tree" or said["loss"] != "brier"):
        pick = "best"
    if numbers["max_leaves"] == leaves and pick in ("best", "compact"):  # a size picked by hand
        pick = {"family": "path" if pick == "best" else "compact", "leaves": leaves}
    return _part(said, "risk", "loss", "calibrate") | {
        "growing": growing,
        "pick": pick,
        "max_leaves": numbers["max_leaves"],
        "max_bytes": None,
        "smoothing": smoothed or (False if said["kind"] == "tree" else None),
        "collapse": "collapse" in said,
    }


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
    choices, contest = old["pruning"], old["contest"]
    model = json.loads(bytes(members["model.json"])) if "model.json" in members else {}
    forest = {"smoothing": 0.0, "is_refitted": False}
    results = {"layout": old["grown_on"], "forest": forest, "is_ranked": False}
    if contest is None or not _is_current(contest, choices, model):
        return results
    for name in [name for name in members if name.startswith("contest/")]:
        members[name.replace("contest/", "survey/")] = members.pop(name)
    sizes = zip(*(contest[key] for key in ("cuts", "leaves", "depths", "bytes")), strict=True)
    survey = [dict(zip(("cut", "leaves", "depth", "bytes"), each, strict=True)) for each in sizes]
    if model and choices["pick"] in ("recommended", "compact"):
        # The saved model shows the choice, which a later release might not make again.
        kinds = [(each["leaves"], each["cut"] is None) for each in survey]
        reason = model["dossier"]["reason"]
        results["selection"] = {
            "cut": None,
            "candidate": kinds.index((_leaves(members), model["refitted"])),
            "reason": reason,
            "is_over_budget": reason.startswith("The budget cannot"),
        }
    return results | {"survey": survey}


def _is_current(contest: Document, choices: Document, model: Document) -> bool:
    """Whether the stored survey is for the stored choices. Format 1 also kept outdated ones."""
    terms, priced_by = contest["terms"], contest["terms"]["priced_by"]
    then = terms["risk"], terms["calibrate"], terms["budget"], contest["smoothed"]
    now = choices["risk"], choices["calibrate"], choices["max_leaves"], bool(choices["smoothed"])
    return then == now and (priced_by is None or priced_by["table"] == model.get("costs"))


def _model_2_to_3(old: Document, _: dict[str, Any]) -> Document:
    policy, card, template = old["policy"], old.get("card"), old.get("template")
    policy["limits"] = [policy["limit"]] if policy["limit"] else []
    if card and (spending := card["evaluation"]["spending"]):
        spending["baseline"] = "today" if spending["today"] else spending["single_action"]
        spending["against"] = spending["today"] or spending["single"]
    if template:
        template["scenario"] = _scenario_2_to_3(template["scenario"])
        template["options"] = _options_2_to_3(template["options"])
    return old


def _project_2_to_3(old: Document, _: dict[str, Any]) -> Document:
    scenarios = {target: _scenario_2_to_3(each) for target, each in old["scenarios"].items()}
    return old | {"scenarios": scenarios, "options": _options_2_to_3(old["options"])}


def _options_2_to_3(old: Document) -> Document:
    """The Brier score was the default, and so is no wish for it."""
    return old | {"loss": None if old["loss"] == "brier" else old["loss"]}


def _scenario_2_to_3(old: Document) -> Document:
    today = {"column": old["today"]} if old["today"] else None
    return old | {"limits": [old["limit"]] if old["limit"] else [], "today": today}


def _leaves(members: dict[str, Any]) -> int:
    nodes, trees = len(members["forest/feature"]) // 4, len(members["forest/tree_starts"]) // 4 - 1
    return (nodes + trees) // 2


def _part(document: Document, *keys: str) -> Document:
    return {key: document[key] for key in keys}


# The first of each migrates from version 1, so the current version is one more than their number.
MIGRATIONS: dict[str, list[Migration]] = {
    "model": [_model_1_to_2, _model_2_to_3],
    "project": [_project_1_to_2, _project_2_to_3],
}
