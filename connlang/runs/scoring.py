"""Has each pretrained model score its corpora once, before any subject begins."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from connlang.baselines.pretrained import Pretrained, Scores, digest_of
from connlang.pretrained.conventions import Passage
from connlang.procedures.checking import Test
from connlang.procedures.presenting import Presenting
from connlang.runs.spec import RunSpec
from connlang.runs.store.manifest import PretrainedUse
from connlang.runs.store.scores_file import read_scores, scores_path
from connlang.runs.store.storage import Store
from connlang.training.subject import Subject


def pretrained_in(tests: Mapping[str, Test]) -> Iterator[tuple[str, str, Pretrained]]:
    """Yields each pretrained model that a test records, after the names of the test and of its column."""
    for test in tests.values():
        if isinstance(test.options, Presenting):
            yield from ((test.name, *each) for each in test.options.recorded(Pretrained).items())


def scored_files(spec: RunSpec, earlier: Sequence[Store]) -> dict[str, bytes]:
    """Returns the run's files of scores. What the first of the `earlier` stores has is not scored again."""
    wanted: dict[str, tuple[Pretrained, dict[Passage, None]]] = {}
    for job in spec.jobs():
        group = spec.manifest.groups[job.group]
        simulation = spec.simulation(group, job.subject)
        for test, _, options in pretrained_in(simulation.tests):
            corpus = simulation.tests[test].corpus
            if job.subject == 1 or group.drawn or not corpus.shared:
                spec.focus(group, job.subject)
                passages = options.passages(corpus.sample(spec.manifest.seed, job.subject).items)
                wanted.setdefault(options.key, (options, {}))[1].update(dict.fromkeys(passages))
    files = {}
    for key, (options, own) in wanted.items():
        scores = options.scores(own, next(filter(None, (read_scores(each, key) for each in earlier)), None))
        bits = {digest: scores.bits[digest] for digest in sorted(map(digest_of, own))}
        files[scores_path(key)] = msgspec.json.encode(replace(scores, bits=bits))
    return files


def scores_of(tests: Mapping[str, Test], subject: Subject, known: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the scores, by their keys, that those tests need besides any that are `known`."""
    found = dict(known)
    for test, _, options in pretrained_in(tests):
        earlier = msgspec.json.decode(found[options.key], type=Scores) if options.key in found else None
        passages = options.passages(subject.sample(tests[test].corpus).items)
        found[options.key] = msgspec.json.encode(options.scores(passages, earlier))
    return found


def pretrained_uses(spec: RunSpec, store: Store) -> tuple[PretrainedUse, ...]:
    """Returns each column of a pretrained model, with the revision and the conventions behind its numbers."""
    revisions, uses = dict[str, str](), []
    for group in spec.manifest.groups:
        for subject in group.models:
            for test, column, each in pretrained_in(spec.simulation(group, subject).tests):
                if each.key not in revisions and (scores := read_scores(store, each.key)):
                    revisions[each.key] = scores.revision
                revision = revisions[each.key]
                uses.append(PretrainedUse(test, column, each.model_name, revision, each.account(revision)))
    return tuple(dict.fromkeys(uses))
