"""A tiny model of each kind that the report's stepper shows."""

from tests.support import SRN
from tests.wired.support import READING

PATTERNS = """
include "xor"
param epochs = 300
subjects (count=2)
"""

NEXT_WORD = (
    SRN
    + """
train (on=heard, updates=60, rate=rate)
test next = predict(heard, against=none)
"""
)

COUNTING = f"""
corpus short = sentences("a b .", "a a b b .")
corpus long  = sentences("{"a " * 104}{"b " * 104}.")
layer input  = previous_word()
layer hidden = lstm(3)
layer output = softmax(@words)
link input -> hidden -> output
target output = next_word()
train (on=short, updates=20, method=adam, rate=0.05, through_time=all)
test next = predict(long, record=[cell=activation(hidden.cell)])
"""

PRODUCTION = """
include "dualpath"
param updates = 150
drop test trained, novel
subjects (count=1)
corpus few = generate("animals", language=japanese, items=6)
test said = produce(few, limit=25)
test next = predict(few, message=true, against=none)
"""

COMPREHENSION = """
corpus heard  = generate("animals", language=english, items=20)
layer input   = this_word()
layer context = copy(hidden)
layer hidden  = tanh(8)
layer meaning = logistic()
link input, context -> hidden -> meaning
target meaning = slots([AGENT, ACTION, PATIENT])
train (on=heard, updates=150, method=adam, rate=0.03, through_time=all)
test understood = comprehend(heard)
"""

FORMS = """
code letter = marks("c", "h", "m", "p", "a", "i", "t", "n")
code onset  = marks(["K", "HH", "M", "P"])
code vowel  = marks(["AE", "IH", "AY"], always=true)
code coda   = marks("N", "T")
corpus words = table(columns=["item", "spelling", "sound", "kind"], rows=[
  ["cat",  "c | a | t",   "K | AE | T",   "regular"],
  ["hat",  "h | a | t",   "HH | AE | T",  "regular"],
  ["mint", "m | i | n t", "M | IH | N T", "regular"],
  ["pint", "p | i | n t", "P | AY | N T", "exception"]])
corpus nonwords = table(columns=["item", "spelling", "sound"], rows=[["mit", "m | i | t", "M | IH | T"]])
layer spelling = form("spelling", [letter, letter, letter])
layer hidden   = logistic(6)
layer sound    = logistic()
link spelling -> hidden -> sound
target sound = form("sound", [onset, vowel, coda])
train (on=words, epochs=60, batch=all, method=adam, rate=0.1)
test reading = respond(words)
test novel   = respond(nonwords)
variant feedforward = base
variant attractor {
  settle (time=2, step=0.5)
  layer hidden = logistic(6, integrate=input)
  layer sound  = logistic(integrate=input)
  link sound -> hidden
  test reading = respond(words, time=6, step=0.25, record=[y=activation(sound)])
}
"""

HAND_WIRED = (
    READING
    + """
corpus shown = table(columns=["word"], rows=[["work"], ["fork"]])
test read = respond(shown, time=25, per=cycle, answer="word", record=[level=activation(words, word)])
"""
)

TRANSFORMER = """
corpus heard = sentences("the owl that cats see hoots .", "cats see the owl .")
layer input  = previous_word()
layer hidden = transformer(8, heads=2, blocks=1)
layer output = softmax(@words)
link input -> hidden -> output
target output = next_word()
train (on=heard, updates=30, method=adam, rate=0.03, through_time=all)
test next = predict(heard, record=[to_owl=attention(hidden.block1.head2, word == "owl")])
"""

NO_NETWORK = """
corpus stimuli = read("times.csv", format=words, reader="reader")
test times = predict(stimuli, per=region)
result gain = delta_loglik(times.rt, times.frequency, given=times.computed.length)
"""

TIMES = "item,reader,position,word,frequency,rt\n" + "".join(
    f"{item},{reader},{place},{'w' * (1 + (item + place) % 4)},{item * place % 7},"
    f"{300 - 9 * (item * place % 7) + (reader * 17 + item * 5 + place * 11) % 23}\n"
    for reader in (1, 2, 3)
    for item in range(1, 7)
    for place in range(1, 5)
)
