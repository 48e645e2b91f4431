"""The words for each kind of finding. Saved curves hold these kinds and the names of their numbers."""

SENTENCES = {
    # Where limits came from.
    "stated": "the limits were given, and not estimated here",
    "teaching method": "a teaching method, often biased; the default method checks its fit",
    "older file": "the curve was saved before verdicts were",
    "recorded": "{reason}",
    # The results.
    "left out": "{size:.0%} of results were implausible, so units may be mixed or the children not all "
    "healthy",
    "no number": "{size:.0%} of results were text or codes, and those may not be like the rest",
    "two peaks": "the results have two peaks, with about {share:.0%} lying {shift:.1f} SD {side} the "
    "rest, as "
    "from mixed units, tests or populations",
    "clumps": "a run of results stands apart from its neighbours, as when one child was sampled many times",
    "two groups": "children of one age fall into two groups, as before and after puberty, which no curve "
    "with one peak describes",
    "drift": "the later {share:.0%} of results lie {shift:.1f} SD {side} the earlier, as after a change of "
    "method or a drift",
    "age trend": "children over {age:.3g} years lie {shift:.1f} SD {side} the younger, so one interval "
    "does not "
    "suit all these ages",
    "sex difference": "boys lie {shift:.1f} SD {side} girls, so each sex needs its own limits",
    "groups differ": "it pools groups that need limits of their own",
    # The fit.
    "not converged": "the fit did not converge",
    "misfit": "the limits do not fit the results: {observed:.1%} lie {side} the centile that should have "
    "{expected:.1%}",
    "heavy tails": "the tails are heavier than healthy children's, so these may be routine results",
    "small sample": "{n:,.0f} results are fewer than the {needed:,.0f} that these limits need",
    "few children": "few children support the curve",
    "no children": "there were no children, so no limit is given",
    "uncertain": "a limit may be out by {margin:.2f} SD or more",
    # Indirect fits.
    "ill share": "no dominant healthy peak: {size:.0%} do not look healthy",
    "models disagree": "a limit is uncertain by ±{size:.2f} SD, from chance and models that disagree",
    "tail or illness": "the results cannot tell a long healthy tail from mild illness on the {side} side, so "
    "that limit is uncertain by ±{size:.2f} SD; results of children known to be well would narrow it",
    "limit too far": "{ill:.0%} of results are taken as ill on the {side} side, yet only {beyond:.1%} lie "
    "beyond that limit",
    "unexpected side": "{size:.0%} of results look ill on the {side} side, where no illness was expected",
    "ill on the short side": "the ill, {size:.0%} of results, are nearly all low, though the healthy are "
    "skewed high; say so if illness does lower this test",
    "study disagrees": "the children known to be well lie {shift:.1f} SD {side} the routine results' "
    "healthy, with {spread:.2f} times their spread, as from another analyser or population; the limits "
    "follow the routine results",
    "histogram misfit": "the best model misses the histogram by {size:.0%}",
    "censored": "{size:.0%} of results are at or beyond a reporting limit",
    "coarse rounding": "results are rounded to steps of {size:.1f} SD",
    # Comparisons.
    "unrelated": "the two methods are hardly related (r = {r:.2f}); check the pairing and the range",
    "too few pairs": "{n:.0f} pairs are too few to check the line",
    "curved": "the comparison is curved, so no line fits the whole range",
    "failed check": 'the comparison fails its check "{check}"',
    "uncertain slope": "the slope is uncertain by {size:.0%} (one SD); compare more samples",
    # Verification.
    "not verified": "the limits were not accepted by verification",
}
# What a table's row says of a finding that concerns its ages, where the kind alone would not do.
MARKS = {"misfit": "poor fit", "two groups": "poor fit", "uncertain": "uncertain limit"}
