"""Real models for the tests, where they can be had."""

from functools import cache

import pytest

from connlang.base.errors import MissingExtra, Mistake
from connlang.pretrained.scorer import Scorer


@cache
def _scorer(name: str) -> Scorer | str:
    """Returns the model, or the reason why it cannot be had. A refusal of its files is no such reason."""
    try:
        return Scorer(name)
    except MissingExtra as lack:
        return str(lack)
    except Mistake as mistake:
        message = mistake.diagnostics[0].message
        if message.startswith("the hub ") or "has not been downloaded" in message:
            return message
        raise


def needs_model(name: str) -> Scorer:
    """Returns the model of that name on the hub, loaded once, or skips the test."""
    scorer = _scorer(name)
    if isinstance(scorer, str):
        pytest.skip(scorer)
    return scorer
