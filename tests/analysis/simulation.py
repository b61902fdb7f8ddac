"""A world whose true probabilities are known: one normal score, shifted for the bad cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import norm

from csdesk.engine.data.dataset import Cases
from csdesk.engine.data.split import SplitPlan
from tests.support import dataset_of

GAP = 2


def draw(rows, share_of_bad, seed=0):
    random = np.random.default_rng(seed)
    is_bad = random.random(rows) < share_of_bad
    return is_bad, random.normal(GAP * is_bad)


def simulated(rows, share_of_bad, test_share=0.5):
    is_bad, score = draw(rows, share_of_bad)
    frame = pd.DataFrame(
        {
            "score": score,
            "zone": np.arange(rows) % 7 // 3,
            "status": np.where(is_bad, "bad", "good"),
        }
    )
    return dataset_of(frame, plan=SplitPlan(test_share))


def true_chances(score, share_of_bad):
    bad = expit(logit(share_of_bad) + GAP * score - GAP**2 / 2)
    return np.column_stack([bad, 1 - bad])


def least_cost(share_of_bad, miss=5):
    """When denying a good case costs 1."""
    cut = (logit(1 / (1 + miss)) - logit(share_of_bad)) / GAP + GAP / 2
    return miss * share_of_bad * norm.cdf(cut - GAP) + (1 - share_of_bad) * norm.sf(cut)


def cases_of(is_bad, copies=1):
    """Copies of one case are a group."""
    rows = np.arange(len(is_bad) * copies)
    cases = Cases(None, rows, rows[:, None], 1 - is_bad.repeat(copies), np.ones(len(rows)))
    return replace(cases, groups=rows // copies) if copies > 1 else cases
