"""An editor's side of the Language Server Protocol, which shares no code with the server."""

import itertools
import json
import queue
import subprocess
import sys
import tempfile
import threading

PATIENCE = 600  # seconds, after which a message counts as lost; no test that passes waits for it


class Editor:
    """A client that has started `connlang lsp` in a folder. `published` has the latest marks of each URI."""

    def __init__(self, folder, capabilities=None):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `kill`)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._log}
        self.process = subprocess.Popen([sys.executable, "-m", "connlang", "lsp"], cwd=folder, **pipes)
        self._inbox, self._numbers, self._answers = queue.Queue(), itertools.count(1), {}
        self.versions, self.published, self.complaints = {}, {}, []
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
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
        elif "method" not in message:
            self._answers[message["id"]] = message

    def notify(self, method, params):
        self._send(method=method, params=params)

    def request(self, method, params):
        return self.answer_to(self.send_request(method, params))

    def send_request(self, method, params):
        """Returns the request's number, without waiting for its answer."""
        self._send(id=(number := next(self._numbers)), method=method, params=params)
        return number

    def answer_to(self, number):
        while number not in self._answers:
            self._receive()
        answer = self._answers.pop(number)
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
        return self.answer_to(self.send_question(question, uri, line, character))

    def send_question(self, question, uri, line, character):
        place = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
        return self.send_request(f"textDocument/{question}", place)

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
            logged = self.kill()
        return status, [*logged, *self.complaints]

    def kill(self):
        """Ends the server if it still runs, closes its pipes, and returns the lines that it has logged."""
        with self.process:
            self.process.kill()
            self._listener.join()
        with self._log:
            self._log.seek(0)
            return self._log.read().decode().splitlines()
