"""Keeps the libraries' logs, warnings and bars off the terminal."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from transformers.utils.logging import set_tqdm_hook


@contextmanager
def quietly() -> Iterator[None]:
    """Silences all but a download's own bar, and puts the caller's settings back afterwards."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for logger in map(logging.getLogger, ("transformers", "huggingface_hub")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        hook = set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **options | {"disable": True}))
        stack.callback(set_tqdm_hook, hook)
        yield
