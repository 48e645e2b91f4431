"""How far an indirect estimate can be trusted, judged from the fit alone.

Each sign has a size that makes an estimate doubtful, and one that makes it unreliable. Pairs of numbers are
for the low side and the high side.
"""

import numpy as np

from pedref.indirect.candidates import Name
from pedref.indirect.mixture import STUDY_SHIFT, STUDY_SPREAD
from pedref.inputs import Floats
from pedref.limits import Finding, Verdict
from pedref.limits.verdict import convergence, graded

TEACHING = Verdict((Finding("teaching method", "unchecked"),))
SIDES = ("low", "high")
LIMITS = np.array([0.025, 0.975])
_SOME_ILL = 0.03
# In SDs. The usual limit for a bias is 0.375; real tails mislead more often than their margins say.
_TOLERABLE_MARGINS = {"models disagree": 0.375, "tail or illness": 0.35}


def judge(
    *,
    ill_share: float,
    margins: Floats,
    chance: float,
    misfit: float,
    censored: float,
    step: float,
    converged: bool,
) -> Verdict:
    """`margins` are half the limits' 90% confidence intervals. `chance` is that of a direct study as large.

    They and `step`, the rounding step, are in healthy SDs. `misfit` is the typical relative error of a bin's
    count, beyond chance.
    """
    margin, side = margins.max(), SIDES[margins.argmax()]
    cause = "tail or illness" if margin > 2 * chance and censored < 0.1 else "models disagree"
    found = [
        *graded("ill share", ill_share, 0.35, 0.5),
        *graded(cause, margin, _TOLERABLE_MARGINS[cause], 0.75, side=side),
        *graded("histogram misfit", misfit, 0.06, 0.15),
        *graded("censored", censored, 0.3, 0.6),
        *graded("coarse rounding", step, 1, 2),
        *convergence(converged),
    ]
    return Verdict(tuple(found))


def direct_margin(children: float) -> float:
    """Half the 90% confidence interval of a limit from the ranks of this many children, in SDs."""
    return 4.4 / np.sqrt(children)


def side_findings(ill: Floats, beyond: Floats, centiles: Floats, expected: str) -> list[Finding]:
    """Is the illness where it should be?

    `ill` and `beyond` are the shares of all results that are taken as ill, and that lie beyond the 95%
    limits. `centiles` are those limits with the median between them.
    """
    found = []
    for side, share, flagged in zip(SIDES, ill.tolist(), beyond.tolist(), strict=True):
        if share > _SOME_ILL and flagged < 0.8 * LIMITS[0]:
            found.append(
                Finding("limit too far", "doubtful", (), {"side": side, "ill": share, "beyond": flagged})
            )
        if share > _SOME_ILL and expected not in ("both", side):
            found.append(Finding("unexpected side", "doubtful", (), {"side": side, "size": share}))
    # Illness usually stretches the tail that is already the longer, as with enzymes.
    below, above = np.diff(centiles)
    if expected == "both" and above > 2 * below and ill[0] > max(2 * _SOME_ILL, 4 * ill[1]):
        found.append(Finding("ill on the short side", "doubtful", (), {"size": float(ill[0])}))
    return found


def study_findings(names: list[Name], weights: Floats, rows: Floats) -> list[Finding]:
    """Do the children known to be well differ from the routine data's healthy?"""
    apart = weights * [not name.study_agrees for name in names]
    if apart.sum() < 0.5:
        return []
    shift, spread = np.average(rows[:, [STUDY_SHIFT, STUDY_SPREAD]], axis=0, weights=apart).tolist()
    numbers = {
        "shift": abs(shift),
        "side": "above" if shift > 0 else "below",
        "spread": float(np.exp(spread)),
    }
    return [Finding("study disagrees", "doubtful", (), numbers)]
