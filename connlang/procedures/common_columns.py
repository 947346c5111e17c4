"""The columns that several procedures have."""

from __future__ import annotations

from connlang.tables.column import Column

ITEM = Column("item", "condition", "The item's name, or else its number from 1.", is_of_items=True)
SENTENCE = Column("sentence", "text", "The item's sentence.", is_of_items=True)
POSITION = Column(
    "position", "number", "The row's place in its item, from 1.", is_of_items=True, widest="region"
)
WORD = Column("word", "text", "The word.", is_of_items=True, spelling="units", widest="region")
PREVIOUS = WORD.but(name="previous", meaning="The word before.", widest="word")
REGION = Column("region", "condition", "The region's name.", is_of_items=True)
CLASS = Column("class", "text", "The word's class in the grammar.", is_of_items=True, widest="word")
CRITICAL = Column(
    "critical",
    "number",
    "Whether it is the word that the item marks as critical.",
    is_of_items=True,
    is_yes_or_no=True,
    gathers="any",
    widest="region",
)
LAST = Column("last", "number", "Whether it is the item's last word.", is_of_items=True, is_yes_or_no=True)
PREDICTED = Column("predicted", "text", "The network's best answer.", spelling="units", widest="word")
RESPONSE = Column("response", "text", "The network's answer.")
CORRECT = Column(
    "correct",
    "measure",
    "Whether the network's best answer is the right one.",
    is_yes_or_no=True,
    unit="share",
    gathers="all",
    prominence=2,
)
LOSS = Column("loss", "loss", "The error that training lowers.", gathers="sum", prominence=1)
WORD_ROWS = (ITEM, SENTENCE, POSITION, WORD, CRITICAL, LAST, LOSS)

REPEAT = Column("repeat", "number", "Which of the `repeats` it is.", is_of_items=True)
SEEN_SENTENCE = Column(
    "seen_sentence",
    "measure",
    "Whether the subject's training holds the sentence.",
    is_of_items=True,
    is_yes_or_no=True,
)
SEEN_MESSAGE = Column(
    "seen_message",
    "measure",
    "Whether the subject's training holds the message.",
    is_of_items=True,
    is_yes_or_no=True,
)
TRAINED = Column(
    "trained", "number", "Whether a growing corpus has reached the item.", is_of_items=True, is_yes_or_no=True
)
TRIAL = Column("trial", "number", "The number of the pair of prime and item.", is_of_items=True)
LAG = Column("lag", "number", "How many fillers came between prime and item.", is_of_items=True)
OF_ANY_TEST = (REPEAT, SEEN_SENTENCE, SEEN_MESSAGE, TRAINED, TRIAL, LAG)
