import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from connlang.base.gc_tuning import collect_seldom

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A job that a shell starts in the background ignores Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)

# As in the editor. With Python's own setting, a sixth of the tests' time goes on looking for cycles.
collect_seldom(100_000)


@pytest.fixture(scope="session")
def shared():
    """Other people's reference data, which lies beside the project and is no part of it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks a test's native case as slow, since it compiles a network, unless it tests arithmetic."""
    for item in items:
        is_native = hasattr(item, "callspec") and item.callspec.params.get("backend") == "native"
        if is_native and item.path.parent.name not in ("executors", "references", "model", "training"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(params=["numpy", "native"])
def backend(request):
    """A test that takes this runs on both executors."""
    return request.param


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
