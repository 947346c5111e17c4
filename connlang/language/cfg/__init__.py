"""A language's rules, compiled against its messages into a context-free grammar."""
