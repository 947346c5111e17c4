"""The language server. Only `server.py` and `positions.py` know the protocol, and need the extra `editor`."""
