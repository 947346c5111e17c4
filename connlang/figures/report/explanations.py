"""What the report's measures and kinds of mistake mean, in a sentence each."""

from __future__ import annotations

_MEASURES = {
    "meaning": "The share of outputs that convey the message, in any way that the language allows.",
    "exact": "The share that are word for word the item's own sentence. Another right order is not exact.",
    "grammatical": "The share that are sentences of the language, whatever they mean.",
    "mixed_meaning": "The share that convey the message with words and rules from any of the languages.",
    "foreign": "The share of words that the wanted language does not have.",
    "correct": "The share of words or patterns for which the network's best answer is the right one.",
    "surprisal": "How unexpected the true next word is, in bits. Each bit is a halving of its chance.",
    "cosine": "How like the grammar's own probabilities the predictions are. 1 is a perfect match.",
    "purity": "How far the words of a cluster are of one class. 1 is wholly.",
    "understood": "The share of words after which every role that the sentence says has its right filler.",
    "roles_correct": "The share of the sentence's roles that have their right filler, after each word.",
    "rt": "The time that the network takes to settle.",
    "loss": "The error that training lowers.",
    "mass": "The summed probability of the words of that set.",
    "error": "The size of the error that reaches that layer.",
    "change": "How far that layer moves from one word to the next.",
    "ngram": "The word's surprisal under an n-gram model, for comparison.",
    "switched_at": "The share of outputs that change language at the first word of that set.",
}

MISTAKES = {
    "role_exchange": "the right words, in each other's roles",
    "wrong_word": "another word of the right kind",
    "feature": "a wrong ending, article or auxiliary",
    "omission": "a right sentence with words missing",
    "other": "wrong in some other way, or in several",
    "not the target": "not the item's sentence; there is no grammar to say more",
}


def explanation(measure: str) -> str:
    return _MEASURES.get(measure.partition("(")[0], "")
