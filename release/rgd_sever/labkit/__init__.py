"""Helpers for the labs: self-checks, figures and explorers. There are no answers in here."""

from .core.recorder import count_calls, drawn
from .core.selfcheck import check, started
from .core.session import setup

__all__ = ["check", "count_calls", "drawn", "setup", "started"]
