"""Whether a sample is random or stratified, if the lead has not said."""

from blindcheck.design import Design
from blindcheck.stats.planner import Plan

RARE = 0.25


def is_left_to_us(design: Design) -> bool:
    return "stratified" in design.follows_plan or not (design.guess or design.stratified)


def stratifies(plan: Plan, design: Design) -> bool:
    """Only if passes or fails are expected to be rare.

    Strata often save some readings even otherwise. But the first label then waits for the judge, which is asked about
    several times as many items, so that is offered and not assumed.
    """
    shares = [design.guess_for(question.name).prevalence for question in design.questions]
    return plan.recommended == "stratified" and any(min(share, 1 - share) <= RARE for share in shares)
