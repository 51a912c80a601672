"""What people and judge are asked of an item. A question belongs to the people, and a judge is measured against it."""

from blindcheck.judges.question import MOST_QUESTIONS, NOT_APPLICABLE, UNNAMED, Question, settings_for

__all__ = ["MOST_QUESTIONS", "NOT_APPLICABLE", "UNNAMED", "Question", "settings_for"]
