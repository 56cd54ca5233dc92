"""What the grader offers a check. In a student's own kernel there is no judge."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from .verdict import Verdict


class Judge(Protocol):
    """The trusted process, in which a check runs apart from the student's code."""

    seed: str  # differs by lab and student, and is the same on every regrade

    def ask(self, check: Callable[[], Verdict]) -> None:
        """Take a verdict from a check that explains every wrong answer: if it raises, we erred."""

    def publish(
        self, name: str, self_check: Callable[[], Any], flaws: Callable[[], list[str]]
    ) -> None:
        """Offer a question's self-check to the release, if one is being made, with its flaws."""

    def resolve(self, name: str) -> Any:
        """A function in the student process, by its `module:name`."""


class JudgedNames(dict[str, Any]):
    """The `globals()` of a test cell that a judge runs."""

    judge: Judge


def judge_of(namespace: Mapping[str, Any]) -> Judge | None:
    """The judge that is running the test with these globals, if one is."""
    return namespace.judge if isinstance(namespace, JudgedNames) else None
