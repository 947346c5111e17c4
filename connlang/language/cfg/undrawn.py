"""Compiles a language for single messages that its grammar never draws, such as a cake that eats."""

from __future__ import annotations

from connlang.base.errors import Mistake
from connlang.language.cfg.compile import CfgCompiler
from connlang.language.cfg.nodes import Nonterminal
from connlang.language.cfg.rule_index import RuleIndex
from connlang.language.messages.case_split import Cases
from connlang.language.messages.sets import Node

_KEPT = 20_000  # messages, and nonterminals of their parts


class UndrawnMessages:
    """The start symbols of such messages. Those with a phrase in common share its nonterminals."""

    def __init__(self, rule_index: RuleIndex) -> None:
        self._rule_index = rule_index
        self._roots: dict[Node, Nonterminal | None] = {}
        self._compiler: CfgCompiler | None = None

    def root(self, node: Node) -> Nonterminal | None:
        """Returns the start symbol for a message, or None if no rule says it."""
        if node not in self._roots:
            if len(self._roots) > _KEPT:
                self._roots = {}
            try:
                self._roots[node] = self._compiled(node)
            except Mistake:
                self._roots[node] = None
        return self._roots[node]

    def _compiled(self, node: Node) -> Nonterminal | None:
        # A gap is noted only when it is first compiled, so a compiler that has met one serves no further.
        compiler, self._compiler = self._compiler, None
        if compiler and compiler.nonterminal_count < _KEPT:
            root = compiler.start_symbol(compiler.cases.interner.only(node))
        else:
            cases = Cases(self._rule_index.cases.lexicon)  # of its own, so that nothing piles up
            compiler = CfgCompiler(self._rule_index, cases.interner.only(node), cases)
            root = compiler.root
        if compiler.findings.gaps:
            return None
        self._compiler = compiler
        return root
