"""A small model and its grammar, and ways to read the server's answers."""

import re

GRAMMAR = """\
param rare = 0.3
feature number = sg pl
class animal = owl(plural="owls") crow(plural="crows")  (category=noun)
class food   = worm(plural="worms") nut(plural="nuts")

phrase Eater = @animal(number)
message meal = (ACTION=eats, AGENT=Eater, PATIENT=@food(number))

language english {
  Sentence -> subject:NP(AGENT) verb:ACTION object:NP(PATIENT)  (1 - rare, structure=active)
            | subject:NP(PATIENT) verb:ACTION "by" NP(AGENT)    (rare, structure=passive)
  NP(x) if x.number == sg -> x
  NP(x) otherwise         -> x.plural
}
language fronted extends english { move verb first }
language terse {
  Sentence -> NP(AGENT) ACTION NP(PATIENT)
  NP(x) -> x
}
"""

MODEL = """\
param size = 7   # enough for four nouns
corpus heard = generate("birds", language=english, items=20)

layer input   = previous_word()
layer context = copy(hidden)
layer hidden  = tanh(size)
layer output  = softmax(@words)
link input, context -> hidden -> output
target output = next_word()

train (on=heard, updates=10)
test next = predict(heard)
expect mean(next.surprisal) < 3
"""


def saved(path, text):
    """Writes the file, and returns its URI."""
    path.write_bytes(text.encode())
    return path.as_uri()


def lines_of(text):
    return re.split(r"\r\n?|\n", text)


def covered(text, place):
    """The part of a line that an editor would underline, which counts in UTF-16."""
    start, end = place["start"], place["end"]
    line = lines_of(text)[start["line"]].encode("utf-16-le")
    return line[2 * start["character"] : 2 * end["character"]].decode("utf-16-le")


def at_cursor(editor, question, uri, text):
    """Types the text, and asks at its `¦`."""
    before = lines_of(text.partition("¦")[0])
    editor.type(uri, text.replace("¦", ""))
    return editor.ask(question, uri, len(before) - 1, len(before[-1].encode("utf-16-le")) // 2)


def saying(words):
    """The condition that some mark has these words."""
    return lambda marks: any(words in each["message"] for each in marks)


def none(marks):
    return not marks


def checked(editor, uri, model=MODEL):
    """Waits for the complete check, which alone knows that a column does not exist."""
    editor.type(uri, model + "expect mean(next.absent) > 0\n")
    editor.marks(uri, saying("no column `absent`"))
    return uri
