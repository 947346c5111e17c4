"""The reader of each format of run folder. Whatever is particular to an old format lies in its own module."""

from connlang.runs.store.contents import Contents
from connlang.runs.store.format_1 import Format1Contents
from connlang.runs.store.format_2 import Format2Contents
from connlang.runs.store.manifest import FORMAT

CONTENTS: dict[int, type[Contents]] = {1: Format1Contents, 2: Format2Contents, FORMAT: Contents}
