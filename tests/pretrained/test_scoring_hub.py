"""Finding a model by name, against a small stand-in for the hub on this machine."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytestmark = pytest.mark.slow

COMMIT = "c" * 40
FILES = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "pytorch_model.bin",
    "own.py",
    "onnx/config.json",
]

# The hub's client reads its settings when it is imported, so each setting needs a process of its own.
FIND = """
import json, sys
from connlang.base.errors import Mistake
from connlang.pretrained.checkpoint import find_checkpoint

def outcome(name, _, revision):
    try:
        found = find_checkpoint(name, revision or None)
    except Mistake as mistake:
        return str(mistake)
    return [found.revision, *sorted(path.name for path in found.folder.iterdir())]

print(json.dumps([outcome(*each.partition("@")) for each in sys.argv[1:]]))
"""
FOUND = [COMMIT, "config.json", "model.safetensors", "tokenizer.json"]


class Hub(BaseHTTPRequestHandler):
    """Has `lab/open`, and `lab/gated`, whose files are listed but not given. It is down for `lab/down`."""

    def do_GET(self):
        is_listing = self.path.startswith("/api/")
        if "lab/down" in self.path:
            self.answer(503)
        elif "lab/open" not in self.path and "lab/gated" not in self.path:
            self.answer(401, error="RepoNotFound")
        elif "/absent" in self.path:
            self.answer(404, error="RevisionNotFound")
        elif is_listing:
            listing = {"id": "lab/open", "sha": COMMIT, "siblings": [{"rfilename": each} for each in FILES]}
            self.answer(200, json.dumps(listing).encode())
        elif "lab/gated" in self.path:
            self.answer(401, error="GatedRepo")
        else:
            self.answer(200, b"{}")

    do_HEAD = do_GET

    def answer(self, status, body=b"", error=""):
        self.send_response(status)
        etag = hashlib.sha256(self.path.rpartition("/")[2].encode()).hexdigest()
        headers = {"Content-Length": len(body), "X-Repo-Commit": COMMIT, "ETag": etag, "X-Error-Code": error}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def find(tmp_path):
    """Returns what each `name@revision` gives in a new process, with a cache of the test's own."""
    pytest.importorskip("huggingface_hub", reason="the extra `pretrained` is not installed")

    def found(port, *names, **settings):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_HOME": str(tmp_path / "cache"), "HF_ENDPOINT": f"http://127.0.0.1:{port}"}
        environment |= {"no_proxy": "127.0.0.1", "PYTHONPATH": os.pathsep.join(sys.path)} | settings
        command = [sys.executable, "-c", FIND, *names]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.stderr == ""
        return json.loads(done.stdout)

    return found


def test_only_what_is_needed_is_downloaded_and_then_serves_offline(find, port, closed_port):
    assert find(port, "lab/open") == [FOUND]
    assert find(closed_port, "lab/open", f"lab/open@{COMMIT}") == [FOUND, FOUND]
    cached, other = find(closed_port, "lab/open", "lab/open@step1", HF_HUB_OFFLINE="1")
    assert cached == FOUND
    assert "the revision `step1` of `lab/open` has not been downloaded, and `HF_HUB_OFFLINE`" in other


def test_each_failure_says_which_it_is(find, port, closed_port, tmp_path):
    (tmp_path / "lab" / "local").mkdir(parents=True)
    (tmp_path / "lab" / "local" / "config.json").write_text("{}")
    causes = {
        "lab/local": "the hub has no model `lab/local`",
        "lab/open@absent": "the hub has no revision `absent` of `lab/open`",
        "lab/gated": "`lab/gated` is gated",
        "lab/down": "it answered with the status 503",
        "./lab/local": "is not the name of a model on the hub",
    }
    for cause, message in zip(causes.values(), find(port, *causes), strict=True):
        assert cause in message
    assert "the hub cannot be reached" in find(closed_port, "lab/open")[0]
