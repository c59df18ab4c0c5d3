from types import SimpleNamespace

import numpy as np

from sayso.metrics import error_curve
from sayso.papers.claims import yoma_claims
from sayso.papers.results import Results


def test_the_claims_about_the_roc_area_get_verdicts():
    def trials(*targets):
        return SimpleNamespace(curve=error_curve(np.array(targets), np.array([0.0, 2.0])))

    results = Results("word", [])
    results.__dict__["trials"] = {("takes6", "isvc"): None} | {
        (task, system): found
        for task in ("digits", "names")
        for system, found in (("baseline", trials(1.0, 1.0)), ("isvc", trials(1.0, 3.0)))
    }
    ratios = {claim: claim.ratio(results) for claim in yoma_claims(results) if claim.of_area}
    verdicts = [(str(ratio), claim.verdict(ratio)) for claim, ratio in ratios.items()]
    assert verdicts == [("0.50", "held"), ("0.50", "not held")]
