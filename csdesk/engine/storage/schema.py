"""The JSON documents of format 4.

No other class says what a file holds. Most classes here are the stored form of the working class of
the same name, which explains the fields. The two are matched by field name. A new field that only
describes takes a default, so that older files still open. One that changes decisions raises the
version in migrations.py, so that older releases refuse it.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Texts = tuple[str, ...]
Numbers = tuple[float, ...]
Positions = tuple[int, ...]
ColumnType = Literal["number", "category", "date"]
Role = Literal[
    "feature",
    "target",
    "identifier",
    "group",
    "time",
    "weight",
    "protected",
    "acted",
    "afterwards",
    "ignored",
]
Loss = Literal["brier", "error", "cost"]
Source = Literal["test", "out-of-bag", "cross-validated", "held-out", "recalibration"]


class Column(Struct):
    """The stored form of a `ColumnSpec`."""

    name: str
    type: ColumnType
    notation: str
    missing: Texts
    units: Texts = ()
    separator: str = ""
    last_year: int = 2068
    part_of: str = ""
    forms: Texts = ()
    has_times: bool = False
    code_page: str = ""
    is_filled_down: bool = False


class Feature(Struct):
    spec: Column
    levels: Texts
    spellings: Texts = ()
    span: tuple[float, float] | None = None
    pools_rare: bool = False


class FormulaSource(Feature):
    """The stored form of a `SourceColumn`, which is a column that a formula reads."""

    typical: str = ""
    is_free_text: bool = False


class Computed(Struct):
    name: str
    formula: str
    part_of: str = ""


class Summary(Struct):
    name: str
    statistic: Literal["count", "sum", "mean", "share", "days_since_first", "days_since_last"]
    column: str
    label: str
    is_later: bool


class History(Struct):
    key: str
    log_key: str
    log_date: str
    moment_column: str
    moment_date: str
    is_own: bool
    is_one_per_key: bool
    outcome_days: int
    summaries: tuple[Summary, ...]
    log_specs: tuple[Column, ...]
    case_specs: tuple[Column, ...]


class Recipe(Struct):
    steps: tuple[Computed, ...] = ()
    history: History | None = None
    sources: tuple[FormulaSource, ...] = ()


class Names(Struct):
    columns: dict[str, str] = field(default_factory=dict)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    case: str = ""


class Profile(Struct):
    marks: Numbers
    shares: tuple[Numbers, ...]


class Forest(Struct):
    """What a forest has besides its arrays, which are members of the archive."""

    smoothing: float
    is_refitted: bool


class Sigmoid(Struct, tag_field="method", tag="sigmoid"):
    slope: float
    floor: float
    offsets: Numbers


class Isotonic(Struct, tag_field="method", tag="isotonic"):
    inputs: tuple[Numbers, ...]
    outputs: tuple[Numbers, ...]


class Condition(Struct):
    column: str
    relation: Literal[
        "is",
        "is not",
        "is at least",
        "is at most",
        "is above",
        "is below",
        "is missing",
        "is not missing",
    ]
    value: str


class Acted(Struct):
    column: str = ""
    mapped: tuple[tuple[str, str], ...] = ()
    actions: Texts = ()
    with_effect: Texts = ()


class Shaping(Struct):
    conditions: tuple[Condition, ...] = ()
    class_names: dict[str, dict[str, str]] = field(default_factory=dict)
    acted: Acted = field(default_factory=Acted)


class Sketch(Struct):
    hashes: Positions = ()
    bound: int = 0
    by_chance: float = 0.0


class Predictor(Struct):
    target: str
    classes: Texts
    features: tuple[Feature, ...]
    forest: Forest
    calibration: Sigmoid | Isotonic | None
    profiles: tuple[Profile, ...]
    training_rows: int
    shaping: Shaping = field(default_factory=Shaping)
    recipe: Recipe = field(default_factory=Recipe)
    sketch: Sketch = field(default_factory=Sketch)


class Effect(Struct):
    action: str
    source: str
    target: str
    share: str


class Costs(Struct):
    """The stored form of a `CostTable`."""

    actions: Texts
    outcomes: Texts
    cells: tuple[Texts, ...]
    accounting: Literal["cost", "benefit"]
    right_actions: dict[str, str]
    no_cashflow: list[str]
    unit: str
    assumptions: dict[str, str] = field(default_factory=dict)
    spend: Texts = ()
    rows_are_actual: bool = False
    sources: tuple[FormulaSource, ...] = ()
    effects: tuple[Effect, ...] = ()

    def __post_init__(self) -> None:
        self.no_cashflow.sort()  # a set's order would differ from run to run


class Amount(Struct):
    column: str
    outcome: str


class AmountForest(Struct):
    """The amount that a forest estimates. The forest's arrays are members of the archive."""

    amount: Amount


class Rule(Struct):
    """The stored form of a `CostRule`."""

    table: Costs
    right_actions: Positions
    class_priority: Positions
    action_priority: Positions
    amounts: tuple[AmountForest, ...] = ()


class Population(Struct):
    sample: Numbers
    real: Numbers


class Limit(Struct):
    kind: Literal["cases", "share", "recall", "budget"]
    action: str
    amount: float
    outcome: str


class Threshold(Struct):
    chance: float
    outcome: str
    is_empirical: bool


class TurnTerm(Struct):
    feature: int
    least: float
    most: float
    factor: float


class Policy(Struct):
    rule: Rule
    columns: tuple[Column, ...]
    population: Population | None
    limits: tuple[Limit, ...]
    threshold: Threshold | None = None
    batch: int | None = None
    cutoffs: Numbers = ()
    deciles: dict[str, Numbers] = field(default_factory=dict)
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    turn_terms: tuple[TurnTerm, ...] = ()
    weight: str = ""


class Baseline(Struct):
    cost: float
    saved: float
    interval: tuple[float, float] | None


class LimitEffect(Struct):
    used: float
    worth: float | None


class PolicyResult(Struct):
    kind: Literal["proposed", "baseline", "single", "half_cut", "unlimited", "today", "by_costs"]
    action: str
    cost: float
    gain: float
    interval: tuple[float, float] | None = None
    breaks_limits: bool = False
    shares: tuple[Numbers, ...] = ()
    costs: tuple[Numbers, ...] = ()
    spent: float | None = None


class Spending(Struct):
    weight: float
    cost: float
    single_action: str
    single: Baseline
    other_singles: dict[str, Baseline]
    half_cut: Baseline
    today: Baseline | None
    unlimited: Baseline | None
    has_negative_costs: bool
    counts: tuple[Numbers, ...]
    totals: tuple[Numbers, ...]
    baseline: str
    against: Baseline
    policies: tuple[PolicyResult, ...]
    volume: int | None = None
    without_today: int = 0
    by_costs: Baseline | None = None
    limits: tuple[LimitEffect, ...] = ()
    yearly_share: float = 1.0


class Evaluation(Struct):
    source: Source
    rows: int
    effective_rows: float
    undecided: int
    accuracy: float
    spending: Spending | None
    unpriced: int = 0
    is_unseen: bool = True
    has_control_group: bool = False
    assumes_effect: bool = False


class Curve(Struct):
    name: str
    across: Numbers
    up: Numbers


class AmountFit(Struct):
    amount: Amount
    rows: int
    estimated: float
    real: float
    explained: float
    estimated_by_band: Numbers
    real_by_band: Numbers


class SmallerModel(Struct):
    leaves: int
    loss: str


class LeafRule(Struct):
    when: Texts
    action: str
    outcome: str
    cases: int
    rate: float | None
    sensitivity: float | None
    specificity: float | None
    path: tuple[tuple[str, bool], ...] = ()


class Assumption(Struct):
    name: str
    value: str
    if_lower: float
    if_higher: float


class Share(Struct):
    value: float
    low: float
    high: float


class Group(Struct):
    value: str
    rows: int
    actions: dict[str, Share]
    ratios: dict[str, Share]
    misses: Share | None
    false_alarms: Share | None
    cost: float
    cost_interval: tuple[float, float] | None


class Grouping(Struct):
    column: str
    groups: tuple[Group, ...]
    proxies: dict[str, float]
    withheld: int = 0


class Band(Struct):
    start: float
    end: float
    action: str


class AppliedRule(Struct):
    outcome: str
    bands: tuple[Band, ...]
    varies: bool
    is_telling: bool
    has_ties: bool
    reach: dict[str, tuple[float, float]]
    spread: tuple[Numbers, ...]
    top: float
    stakes: str = ""


class Hits(Struct):
    actions: Texts
    outcomes: Texts
    counts: tuple[tuple[float, float], tuple[float, float]]
    sensitivity: Share | None
    specificity: Share | None
    precision: Share | None


class ScenarioResult(Struct):
    name: str
    changes: str
    deployed: PolicyResult
    retuned: PolicyResult


class MeasuredEffect(Struct):
    action: str
    source: str
    target: str
    assumed: float | None
    measured: float | None
    interval: tuple[float, float] | None
    acted: int
    left_alone: int
    rate_acted: float
    rate_left_alone: float


class Card(Struct):
    """The stored form of a `ModelCard`."""

    evaluation: Evaluation
    unpruned_leaves: int
    doubts: Texts = ()
    rule: str = ""
    reason: str = ""
    warnings: Texts = ()
    pruning: tuple[Curve, ...] = ()
    positive: str = ""
    reliability: Curve | None = None
    worth: dict[str, float] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    amounts: tuple[AmountFit, ...] = ()
    smaller: tuple[SmallerModel, ...] = ()
    leaf_rules: tuple[LeafRule, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    groupings: tuple[Grouping, ...] = ()
    ranking: float | None = None
    applied: AppliedRule | None = None
    hits: Hits | None = None
    scenarios: tuple[ScenarioResult, ...] = ()
    typical_costs: tuple[Numbers, ...] = ()
    effects: tuple[MeasuredEffect, ...] = ()


class Reading(Struct):
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    keep_all_rows: bool = False
    decimal: str | None = None
    dates: Literal["day/month", "month/day", "year/month/day"] | None = None
    missing: Texts = ()
    not_missing: Texts = ()
    exact_labels: bool = False
    types: tuple[tuple[str, ColumnType], ...] = ()
    loose_labels: bool = False


class Growing(Struct):
    """The stored form of `ForestSettings`."""

    trees: int
    criterion: Literal["gini", "entropy", "sqrt"]
    seed: int
    kind: Literal["rf", "et", "bagged", "tree"]
    engine: Literal["native", "sklearn"]
    features_per_split: int | None
    max_depth: int | None
    min_leaf: int
    sample_share: float
    class_weights: tuple[tuple[str, float], ...]


class Exact(Struct):
    family: Literal["path", "pruned", "compact"]
    leaves: int


class Allowance(Struct):
    per_cent: float
    of_saving: bool


class Direction(Struct):
    column: str
    rises: bool
    outcome: str


class Options(Struct):
    growing: Growing
    pick: (
        Literal[
            "recommended", "compact", "best", "one_se", "independent", "laplace", "full", "rules"
        ]
        | Exact
    )
    max_leaves: int | None
    max_bytes: int | None
    risk: Literal["gini", "error", "cost"]
    loss: Loss | None
    calibrate: Literal["auto", "none", "sigmoid", "isotonic"]
    smoothing: bool | None
    collapse: bool
    lose_at_most: Allowance | None = None
    rules: int = 12
    directions: tuple[Direction, ...] = ()


class Today(Struct):
    column: str
    mapped: tuple[tuple[str, str], ...] = ()
    condition: str = ""


class NamedScenario(Struct):
    name: str
    assumptions: dict[str, str]
    base_rates: tuple[tuple[str, float], ...]
    limits: tuple[Limit, ...]
    batch: int | None


class Scenario(Struct):
    base_rates: tuple[tuple[str, float], ...]
    limits: tuple[Limit, ...]
    today: Today | None
    batch: int | None = None
    threshold: Threshold | None = None
    baseline: str | None = None
    volume: int | None = None
    named: tuple[NamedScenario, ...] = ()


Day = Annotated[str, Meta(pattern=r"^(\d{4}-\d\d-\d\d)?$")]  # or empty
Precaution = Literal["groups", "copies", "time", "maturity"]


class Template(Struct):
    columns: tuple[Column, ...]
    roles: dict[str, Role]
    reading: Reading
    test_share: float
    test_file: str | None
    costs: Costs | None
    options: Options
    scenario: Scenario
    positive: str | None
    shaping: Shaping = field(default_factory=Shaping)
    recipe: Recipe = field(default_factory=Recipe)
    known: list[str] = field(default_factory=list)
    names: Names = field(default_factory=Names)
    waived: list[Precaution] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.known.sort()
        self.waived.sort()


class Model(Struct):
    """The document model.json. That of a pickled estimator has no card."""

    predictor: Predictor
    policy: Policy
    card: Card | None = None
    template: Template | None = None
    names: Names = field(default_factory=Names)


class Finding(Struct):
    code: str
    severity: Literal["error", "warning", "note"]
    message: str
    columns: Texts


class Table(Struct):
    """A table without its cells, which are members of the archive."""

    name: str
    path: str | None
    reading: Reading
    detected: Reading
    sheets: Texts
    columns: tuple[Column, ...]
    findings: tuple[Finding, ...]
    given_names: Names = field(default_factory=Names)


class Roles(Struct):
    suggested: dict[str, Role]
    chosen: dict[str, Role]
    known: list[str] = field(default_factory=list)
    recipe: Recipe = field(default_factory=Recipe)

    def __post_init__(self) -> None:
        self.known.sort()


class EarlierPath(Struct):
    name: str
    costs: Costs
    alphas: Numbers
    leaves: Positions
    bytes: Positions
    losses: dict[Loss, tuple[float | None, ...]]


class NewCases(Struct):
    table: Table
    summaries: Texts  # the table's columns that were made from a history
    reading: Reading
    history: str | None
    history_reading: Reading
    as_of: str
    recipe: Recipe
    columns: tuple[Column, ...]


class Shift(Struct):
    column: str
    psi: float
    noise: float
    is_marked: bool


class CheckRecord(Struct):
    day: Day
    cases_file: str
    model: str
    unit: str
    verdict: str
    result: str
    tiles: tuple[tuple[str, str, str], ...]
    baseline: str
    achieved: Baseline | None
    promised: Baseline | None
    effects: Texts
    bands: tuple[Texts, ...]
    chances: str
    shift: str
    shifts: tuple[Shift, ...]
    rival: str
    warnings: Texts


class Project(Struct):
    """The document project.json."""

    table: Table
    test_table: Table | None
    roles: Roles
    test_share: float
    split_seed: int
    costs: tuple[tuple[str, Costs], ...]
    scenarios: dict[str, Scenario]
    options: Options
    curves: Texts
    results: Any  # null or Results, which is read apart so that a fault in it loses nothing else
    earlier_paths: tuple[EarlierPath, ...] = ()
    shaping: Shaping = field(default_factory=Shaping)
    history_table: Table | None = None
    names: Names = field(default_factory=Names)
    waived: list[Precaution] = field(default_factory=list)
    complete_until: Day = ""
    confirmed: list[str] = field(default_factory=list)
    new_cases: NewCases | None = None
    checks: tuple[CheckRecord, ...] = ()
    page: Texts = ()
    is_accepted: bool = True

    def __post_init__(self) -> None:
        self.waived.sort()
        self.confirmed.sort()


class Precautions(Struct):
    group: str = ""
    time: str = ""
    compared: Texts = ()
    complete_until: Day = ""
    giveaways: tuple[tuple[str, str], ...] = ()


class Layout(Struct):
    classes: Texts
    features: tuple[Feature, ...]
    split: Literal["none", "stratified", "group", "time", "file"]
    parts: tuple[Computed, ...] = ()
    precautions: Precautions | None = None  # none before format 4, when only the roles counted


class Cut(Struct):
    method: Literal["global", "independent", "laplace"]
    alpha: float
    loss: Loss
    collapse: bool


class Point(Struct):
    leaves: int
    depth: int
    bytes: int
    losses: dict[Loss, float | None]
    changed: int
    decided: int


class SizeCurve(Struct):
    rows: int
    rows_without_voters: int
    undecided: int
    sequences: tuple[tuple[Numbers, Positions], ...]
    independent: Point | None


class Candidate(Struct):
    cut: Cut | None  # null for a compact forest
    leaves: int
    depth: int
    bytes: int
    source: Literal["forest", "boosting"] = "forest"  # of its trees


class Selection(Struct):
    cut: Cut | None  # null for a candidate, or with no candidate for a tree of rules
    candidate: int | None
    reason: str
    is_over_budget: bool


class Fitted(Struct):
    predictor: Predictor
    source: Source  # of the validation rows


class Results(Struct):
    """What was computed. Each part after the forest is null if it was not finished."""

    layout: Layout | int  # format 1 had only a checksum of the training rows
    forest: Forest
    is_ranked: bool
    curve: SizeCurve | None = None
    survey: tuple[Candidate, ...] | None = None
    selection: Selection | None = None
    fitted: Fitted | None = None
