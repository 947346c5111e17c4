"""Small networks of each kind that codes, labels, questions and settling make possible."""

import warnings

import connlang

EVENTS = """
corpus heard = table(columns=["sentence", "message", "labels"], rows=[
  ["owl sees fox .", "ACTION=SEES AGENT=OWL PATIENT=FOX,BIG:0.5", "noun verb noun"],
  ["fox hoots .", "ACTION=HOOTS AGENT=FOX", "noun verb end"]])
code meanings = random(5)
"""
LISTENER = """
layer input   = this_word(code=meanings)
layer context = copy(hidden)
layer hidden  = logistic(4)
link input, context -> hidden
"""
SLOTS = f"""{EVENTS}{LISTENER}
layer output = logistic(15)
link hidden -> output
target output = slots([AGENT, ACTION, PATIENT], code=meanings)
"""
QUESTIONS = f"""{EVENTS}{LISTENER}
layer question = probe(code=meanings)
layer decode   = logistic(3)
layer reply    = logistic(question)
link hidden, question -> decode -> reply
target reply = answer(question)
"""
LABELS = f"""{EVENTS}{LISTENER}
layer case = this_label(only=[noun])
layer role = softmax(@labels)
link case -> hidden -> role
target role = this_label()
"""
VECTORS = f"""{EVENTS}
layer input  = previous_word(code=meanings)
layer output = tanh(meanings)
link input -> output
target output = next_word(code=meanings, off=-1, loss=cross_entropy)
"""
WORDS = """
corpus heard = table(columns=["spelling", "sound", "count"], rows=[
  ["s t | a", "S T | AE", 3], ["t | e", "T | EH / T | IY", 1], ["| a", "| AE", 2]])
code letters = marks("s", "t")
code vowel   = features([a=[low], e=[front]], own=true)
code onset   = marks("S", "T")
code nucleus = marks(["AE", "EH", "IY"], always=true)
layer input  = form("spelling", [letters, vowel])
target output = form("sound", [onset, nucleus])
link input -> hidden -> output
"""
FORMS = f"{WORDS}layer hidden = logistic(4)\nlayer output = logistic(5)\n"
SETTLING = f"""{WORDS}
param averaged = input
settle (time=1, step=0.25, grace=0.5)
layer hidden = logistic(4, integrate=averaged)
layer output = logistic(5, integrate=averaged)
link output -> hidden, output
"""


def load(text, **parameters):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", connlang.ConnlangWarning)
        return connlang.loads(text, **parameters)


def network(text, backend="numpy", **parameters):
    return load(text, **parameters).network(backend=backend, dtype="float64")


def refusal(text):
    try:
        network(text).train()
    except connlang.Mistake as mistake:
        return str(mistake)
    raise AssertionError("nothing was refused")
