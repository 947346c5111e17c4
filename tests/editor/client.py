"""An editor's side of the Language Server Protocol, which shares no code with the server."""

import itertools
import json
import queue
import subprocess
import sys
import tempfile
import threading

PATIENCE = 60  # seconds, after which a message counts as lost


class Editor:
    """A client that has started `connlang lsp` in a folder. `published` has the latest marks of each URI."""

    def __init__(self, folder, capabilities=None):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `stop`)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self.process = subprocess.Popen([sys.executable, "-m", "connlang", "lsp"], cwd=folder, **pipes)
        self._inbox, self._numbers = queue.Queue(), itertools.count(1)
        self.versions, self.published, self.complaints = {}, {}, []
        threading.Thread(target=self._listen, daemon=True).start()
        greeting = {"processId": None, "rootUri": folder.as_uri(), "capabilities": capabilities or {}}
        self.capabilities = self.request("initialize", greeting)["capabilities"]
        self.notify("initialized", {})

    def _listen(self):
        stream = self.process.stdout
        while line := stream.readline():
            headers = {}
            while line.strip():
                name, _, value = line.decode().partition(":")
                headers[name], line = value, stream.readline()
            self._inbox.put(json.loads(stream.read(int(headers["Content-Length"]))))
        self._inbox.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self):
        try:
            message = self._inbox.get(timeout=PATIENCE)
        except queue.Empty:
            raise AssertionError(f"the server is silent; it last published {self.published}") from None
        assert message, "the server has ended"
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/showMessage":
            self.complaints.append(message["params"]["message"])
        return message

    def notify(self, method, params):
        self._send(method=method, params=params)

    def request(self, method, params):
        self._send(id=(number := next(self._numbers)), method=method, params=params)
        while (answer := self._receive()).get("id") != number:
            pass
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def type(self, uri, text, language="plaintext"):
        """Opens a document with the text, or changes an open one to it."""
        is_open, self.versions[uri] = uri in self.versions, next(self._numbers)
        document = {"uri": uri, "version": self.versions[uri]}
        if is_open:
            self.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
            )
        else:
            self.notify(
                "textDocument/didOpen", {"textDocument": {**document, "languageId": language, "text": text}}
            )

    def close(self, uri):
        del self.versions[uri]
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def ask(self, question, uri, line, character):
        place = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        return self.request(f"textDocument/{question}", place)

    def marks(self, uri, until=lambda marks: True):
        """The first marks for the document's present text that meet the condition."""
        while True:
            latest = self.published.get(uri)
            if latest and latest.get("version") == self.versions.get(uri) and until(latest["diagnostics"]):
                return latest["diagnostics"]
            self._receive()

    def stop(self):
        """Returns the exit status, and all that the server has logged or complained of."""
        try:
            self.request("shutdown", None)
            self.notify("exit", None)
            status = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdin.close()
        with self._log:
            self._log.seek(0)
            return status, [*self._log.read().decode().splitlines(), *self.complaints]
