"""How far a result can be trusted. Findings are data, and their sentences are made last."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pedref.errors import PedrefWarning
from pedref.inputs import Span, check_choice
from pedref.limits.ages import clipped
from pedref.limits.sentences import MARKS, SENTENCES
from pedref.measurements.axis import AGE, Axis

GRADES = ("sound", "unchecked", "doubtful", "unreliable")  # the best first


@dataclass(frozen=True)
class Finding:
    """One thing that a check found.

    Attributes
    ----------
    kind
        What was found, such as "two peaks" or "few children".
    grade
        The best that the whole result can then be. A local weakness is "sound", and marks its own ages.
    ages
        The spans of age that it concerns, in years; none if it concerns all.
    numbers
        Its evidence, by name.
    sex
        "F" or "M", in a verdict that covers both.
    axis
        What `ages` are values of, if the curve does not run along age. The curve sets it, and saves it.
    """

    kind: str
    grade: str
    ages: tuple[Span, ...] = ()
    numbers: Mapping[str, float | str] = field(default_factory=dict, hash=False)
    sex: str | None = None
    axis: Axis = field(default=AGE, repr=False)

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, SENTENCES)
        check_choice("grade", self.grade, GRADES)

    def __str__(self) -> str:
        where = f"at {self.axis.describe(self.ages)} " if self.ages else ""
        return where + SENTENCES[self.kind].format(**self.numbers)


@dataclass(frozen=True, repr=False)
class Verdict:
    """The findings on a curve, an interval or a comparison. The worst of them sets the grade.

    The grade is "sound" (no sign of trouble), "doubtful" (look into it) or "unreliable" (plainly wrong).
    Limits that pedref did not estimate, or made by a teaching method, are "unchecked". No check can reveal
    illness or bias that leaves the results looking healthy.

    Examples
    --------
    >>> verdict = Verdict((Finding("few children", "sound", ages=((0, 0.5),)),))
    >>> verdict.grade, verdict.marks(0.1), verdict.marks(3)
    ('sound', 'few children', '')
    """

    findings: tuple[Finding, ...] = ()

    @property
    def grade(self) -> str:
        return max((finding.grade for finding in self.findings), key=GRADES.index, default="sound")

    @property
    def troubled(self) -> bool:
        return self.grade in ("doubtful", "unreliable")

    @property
    def reasons(self) -> tuple[str, ...]:
        """The findings that lower the grade, in words."""
        return tuple(str(finding) for finding in self.findings if finding.grade != "sound")

    @property
    def remarks(self) -> tuple[str, ...]:
        """The local weaknesses, as sentences."""
        texts = (str(finding) for finding in self.findings if finding.grade == "sound")
        return tuple(f"{text[0].upper()}{text[1:]}." for text in texts)

    def __str__(self) -> str:
        return f"Verdict: {self.grade} ({'; '.join(self.reasons) or 'no sign of trouble in the fit'})."

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def summary(self) -> list[str]:
        return [str(self), *self.remarks]

    def adding(self, findings: Iterable[Finding]) -> "Verdict":
        return Verdict(tuple(dict.fromkeys([*self.findings, *findings])))

    def along(self, axis: Axis) -> "Verdict":
        return Verdict(tuple(replace(each, axis=axis) if each.ages else each for each in self.findings))

    def marks(self, first: float, last: float | None = None) -> str:
        """A table's note for one age, or for the ages from `first` to `last`."""
        last = first if last is None else last
        found = (
            MARKS.get(finding.kind, finding.kind)
            for finding in self.findings
            if any(start - 1e-4 <= last and first <= end + 1e-4 for start, end in finding.ages)
        )
        return "; ".join(dict.fromkeys(found))

    def within(self, first: float, last: float) -> "Verdict":
        """The verdict on part of a curve."""
        kept = []
        for finding in self.findings:
            ages = clipped(finding.ages, first, last)
            if ages or not finding.ages:
                kept.append(replace(finding, ages=ages))
        return Verdict(tuple(kept))

    def as_record(self) -> dict[str, Any]:
        """For JSON. The grade is there for other programs; pedref works it out from the findings."""
        found = [
            {name: item for name, item in asdict(each).items() if name != "axis"} for each in self.findings
        ]
        return {"grade": self.grade, "findings": found}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Verdict":
        found = (
            each | {"ages": tuple((first, last) for first, last in each["ages"])}
            for each in record["findings"]
        )
        return cls(tuple(Finding(**each) for each in found))

    def warn(self, stacklevel: int = 3) -> None:
        """Tell the caller of a public function, who may go straight to the numbers, of the worst grade."""
        if self.grade == "unreliable":
            warnings.warn(f"{self} Do not use this result.", PedrefWarning, stacklevel=stacklevel)


STATED = Verdict((Finding("stated", "unchecked"),))


def graded(
    kind: str, size: float, doubtful: float, unreliable: float, **numbers: float | str
) -> list[Finding]:
    """A finding, if `size` passes the first of the two bars. Its sentence may call that number `size`."""
    if not size > doubtful:
        return []
    return [
        Finding(kind, "unreliable" if size > unreliable else "doubtful", (), {"size": float(size), **numbers})
    ]


def convergence(converged: bool) -> list[Finding]:
    return [] if converged else [Finding("not converged", "unreliable")]
