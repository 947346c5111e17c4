import pytest

from tests.editor.client import Editor


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("workspace"))
    yield editor
    assert editor.stop() == (0, [])


@pytest.fixture
def editor(running):
    """An editor with no document open."""
    yield running
    for uri in list(running.versions):
        running.close(uri)


@pytest.fixture
def folder(tmp_path):
    """One whose URI has to be percent-encoded."""
    (path := tmp_path.resolve() / "Lab 1 é 実験 #50%").mkdir()
    return path
