"""The benchmark's networks with their gradients by hand, each the twin of a .conn file.

Arrays are [ticks, sentences, units]. `forward` gives the output, then what `update` needs. The state of
training is the weights and their last steps.
"""

import numpy as np
from tables import NO_WORD


def flat(array):
    return array.reshape(-1, array.shape[-1])


def bound(x, bindings):
    """Each sentence's units through its own matrix."""
    if x.ndim == 2:
        return (x[:, None] @ bindings)[:, 0]
    return (x.swapaxes(0, 1) @ bindings).swapaxes(0, 1)


class Network:
    rate, momentum, is_bounded, batch = 0.1, 0.0, False, 1

    def __init__(self, library, sizes):
        self.library, self.xp = library, library.xp
        self.words, self.roles, self.concepts, self.events = sizes
        self.units = library.array(np.arange(self.words))

    def spread(self, name):
        return 1.0

    def full(self, count, size, value):
        return self.xp.full((count, size), value, dtype=self.xp.float32)

    def one_hot(self, words):
        return self.xp.asarray(words[..., None] == self.units, dtype=self.xp.float32)

    def stepped(self, state, pairs):
        """`pairs` has the x and d of each matrix; a bias has None as its x."""
        w, last = state
        if not self.momentum:
            add = self.library.add_product
            return {name: add(w[name], flat(x), -self.rate * flat(d)) for name, (x, d) in pairs.items()}, last
        gradients = {
            name: flat(d).sum(0) if x is None else flat(x).T @ flat(d) for name, (x, d) in pairs.items()
        }
        rate = self.rate
        if self.is_bounded:
            squares = sum(each.ravel() @ each.ravel() for each in gradients.values())
            rate = rate / self.xp.sqrt(squares).clip(min=1)
        steps = {name: self.momentum * last[name] - rate * gradients[name] for name in w}
        return {name: w[name] + steps[name] for name in w}, steps

    def loss(self, w, items):
        """Cross-entropy, in nats a word."""
        output, words = np.asarray(self.forward(w, items)[0]), np.asarray(items["words"]).T[:, :, None]
        return -np.log(np.take_along_axis(output, words, -1)[words != NO_WORD]).mean(dtype=float)


class Xor(Network):
    momentum, batch = 0.9, None

    def shapes(self):
        return {"hidden": (2, 4), "hidden bias": (4,), "output": (4, 1), "output bias": (1,)}

    def forward(self, w, items):
        hidden = self.xp.tanh(items["inputs"] @ w["hidden"] + w["hidden bias"])
        return self.xp.tanh(hidden @ w["output"] + w["output bias"]), hidden

    def update(self, state, items):
        output, hidden = self.forward(state[0], items)
        d_output = (output - items["targets"]) * (1 - output * output)
        d_hidden = (d_output @ state[0]["output"].T) * (1 - hidden * hidden)
        pairs = {"hidden": (items["inputs"], d_hidden), "output": (hidden, d_output)}
        return self.stepped(state, pairs | {f"{name} bias": (None, d) for name, (_, d) in pairs.items()})

    def loss(self, w, items):
        return float(((self.forward(w, items)[0] - items["targets"]) ** 2).mean() / 2)


class LargeSrn(Network):
    rate, hidden, through_time = 0.01, 256, False

    def shapes(self):
        words, hidden = self.words, self.hidden
        return {
            "input": (words, hidden),
            "context": (hidden, hidden),
            "output": (hidden, words),
            "bias": (words,),
        }

    def spread(self, name):
        return 0.1

    def forward(self, w, items):
        words = items["words"].T
        previous = self.xp.roll(words, 1, 0)  # every sentence ends with the word that starts the next

        def tick(context, heard):
            hidden = self.xp.tanh(heard + context @ w["context"])
            return hidden, (hidden, context)

        hidden, context = self.library.ticks(
            tick, self.full(words.shape[1], self.hidden, 0), w["input"][previous]
        )
        output = self.library.softmax(flat(hidden) @ w["output"] + w["bias"])
        return output.reshape(*words.shape, -1), hidden, context, previous

    def update(self, state, items):
        w, library = state[0], self.library
        output, hidden, context, previous = self.forward(w, items)
        d_output = -self.rate * flat(output - self.one_hot(items["words"].T))
        g, slope = (d_output @ w["output"].T).reshape(hidden.shape), 1 - hidden * hidden

        def back(later, both):
            d = (both[0] + later @ w["context"].T) * both[1]
            return d, (d,)

        if self.through_time:
            both = library.reversed(self.xp.stack([g, slope], 1))
            d = flat(library.reversed(library.ticks(back, 0 * g[0], both)[0]))
        else:
            d = flat(g * slope)
        return {
            "input": library.add_rows(w["input"], previous.ravel(), d),
            "context": library.add_product(w["context"], flat(context), d),
            "output": library.add_product(w["output"], flat(hidden), d_output),
            "bias": w["bias"] + d_output.sum(0),
        }, state[1]


class LargeSrnThroughTime(LargeSrn):
    through_time = True


class Lstm(Network):
    hidden = 32

    def shapes(self):
        words, gates = self.words, 4 * self.hidden
        into_gates = {"input": (words, gates), "hidden": (self.hidden, gates), "hidden bias": (gates,)}
        return into_gates | {"output": (self.hidden, words), "bias": (words,)}

    def spread(self, name):
        return 0.1

    def forward(self, w, items):
        xp, size, words = self.xp, self.hidden, items["words"].T
        previous = xp.roll(words, 1, 0)

        def tick(last, heard):
            net = heard + last[0] @ w["hidden"]
            gates, g = self.library.logistic(net), xp.tanh(net[:, 2 * size : 3 * size])
            i, f, o = gates[:, :size], gates[:, size : 2 * size], gates[:, 3 * size :]
            cell = f * last[1] + i * g
            squashed = xp.tanh(cell)
            return (o * squashed, cell), (*last, i, f, g, o, squashed)

        zeros = self.full(words.shape[1], size, 0)
        record = self.library.ticks(tick, (zeros, zeros), w["input"][previous] + w["hidden bias"])
        hidden = record[-2] * record[-1]
        output = self.library.softmax(flat(hidden) @ w["output"] + w["bias"])
        return output.reshape(*words.shape, -1), hidden, previous, record

    def update(self, state, items):
        xp, w, library = self.xp, state[0], self.library
        output, hidden, previous, (last_hidden, last_cell, i, f, g, o, squashed) = self.forward(w, items)
        d_output = -self.rate * flat(output - self.one_hot(items["words"].T))
        from_output = (d_output @ w["output"].T).reshape(hidden.shape)
        of_gates = [g * i * (1 - i), last_cell * f * (1 - f), i * (1 - g * g), squashed * o * (1 - o)]
        slopes = xp.stack([from_output, o * (1 - squashed * squashed), f, *of_gates], 1)

        def back(later, own):
            d_hidden = own[0] + later[0] @ w["hidden"].T
            d_cell = later[1] + d_hidden * own[1]
            d = xp.concatenate([d_cell * own[3], d_cell * own[4], d_cell * own[5], d_hidden * own[6]], -1)
            return (d, d_cell * own[2]), (d,)

        start = self.full(hidden.shape[1], 4 * self.hidden, 0), 0 * hidden[0]
        d = flat(library.reversed(library.ticks(back, start, library.reversed(slopes))[0]))
        return {
            "input": library.add_rows(w["input"], previous.ravel(), d),
            "hidden": library.add_product(w["hidden"], flat(last_hidden), d),
            "hidden bias": w["hidden bias"] + d.sum(0),
            "output": library.add_product(w["output"], flat(hidden), d_output),
            "bias": w["bias"] + d_output.sum(0),
        }, state[1]


class Tutorial(Network):
    rate, momentum, batch, hidden, compress = 0.003, 0.9, 5, 10, 3

    def shapes(self):
        return {
            "cconcepts": (self.words, self.concepts),
            "hidden": (self.words + self.roles + self.hidden + self.events, self.hidden),
            "roles": (self.hidden, self.roles),
            "compress": (self.hidden, self.compress),
            "output": (self.concepts + self.compress, self.words),
        }

    def spread(self, name):
        return 1 / self.shapes()[name][0]

    def forward(self, w, items):
        xp, words, bindings = self.xp, items["words"].T, 4 * items["bindings"]
        heard = self.one_hot(xp.roll(words, 1, 0))
        cconcepts = xp.tanh(heard @ w["cconcepts"])
        croles = xp.tanh(bound(cconcepts, bindings.swapaxes(1, 2)) - 2)
        events, start = 1.8 * items["events"] - 0.9, self.full(words.shape[1], self.hidden, 0.5)

        def tick(earlier, given):
            below = xp.concatenate([given, (earlier[0] + earlier[1]) / 2, events], -1)
            hidden = xp.tanh(below @ w["hidden"])
            return (hidden, earlier[0]), (below, hidden)

        below, hidden = self.library.ticks(tick, (start, start), xp.concatenate([heard, croles], -1))
        roles = self.library.logistic(hidden @ w["roles"])
        top = xp.tanh(xp.concatenate([bound(roles, bindings) - 2, hidden @ w["compress"]], -1))
        return self.library.softmax(top @ w["output"]), top, roles, hidden, below, croles, cconcepts, heard

    def update(self, state, items):
        w, bindings, split = state[0], 4 * items["bindings"], self.concepts
        output, top, roles, hidden, below, croles, cconcepts, heard = self.forward(w, items)
        d_output = output - self.one_hot(items["words"].T)
        d_top = (d_output @ w["output"].T) * (1 - top * top)
        d_roles = bound(d_top[..., :split], bindings.swapaxes(1, 2)) * roles * (1 - roles)
        d_hidden = (d_roles @ w["roles"].T + d_top[..., split:] @ w["compress"].T) * (1 - hidden * hidden)
        d_croles = (d_hidden @ w["hidden"][self.words : self.words + self.roles].T) * (1 - croles * croles)
        copied = self.xp.concatenate([0 * top[:1, :, :split], top[:-1, :, :split]])
        d_cconcepts = (cconcepts - copied + bound(d_croles, bindings)) * (1 - cconcepts * cconcepts)
        pairs = {"cconcepts": (heard, d_cconcepts), "hidden": (below, d_hidden), "output": (top, d_output)}
        return self.stepped(
            state, pairs | {"roles": (hidden, d_roles), "compress": (hidden, d_top[..., split:])}
        )


class Fitz(Network):
    """The Dual-path model. With no `ccompress`, the word and its history feed the hidden layer."""

    hidden, compress, ccompress, has_winner = 50, 30, 0, True

    def shapes(self):
        lexical = self.ccompress or 2 * self.words
        return {
            "cwhat": (self.words, self.concepts + self.ccompress),
            "hidden": (self.roles + lexical + self.roles + self.events + self.hidden, self.hidden),
            "where": (self.hidden, self.roles + self.compress),
            "word": (self.concepts + self.compress, self.words),
        }

    def forward(self, w, items):
        xp, logistic, softmax = self.xp, self.library.logistic, self.library.softmax
        words, bindings, count = items["words"].T, 6 * items["bindings"], len(items["words"])
        reverse, concepts, roles = bindings.swapaxes(1, 2), self.concepts, self.roles

        def tick(last, heard):
            cword = last["heard"] + last["word"]
            if self.has_winner:
                winner, cword = cword.argmax(-1), logistic(cword)
                cword = cword * self.one_hot(winner)
                net = cword.sum(-1)[:, None] * w["cwhat"][winner]
            else:
                net = cword @ w["cwhat"]
            cwhat = logistic(net[:, :concepts] - 3)
            cwhere = softmax(bound(cwhat, reverse))
            lexical = [logistic(net[:, concepts:])] if self.ccompress else [cword, last["cwords"]]
            below = xp.concatenate([cwhere, *lexical, last["cwheres"], items["events"], last["hidden"]], -1)
            hidden = logistic(below @ w["hidden"])
            middle = logistic(hidden @ w["where"])
            what = logistic(bound(middle[:, :roles], bindings) - 3)
            top = xp.concatenate([what, middle[:, roles:]], -1)
            word = softmax(top @ w["word"])
            now = {
                "heard": heard,
                "word": word,
                "hidden": hidden,
                "what": what,
                "cwheres": last["cwheres"] + cwhere,
            }
            now |= {} if self.ccompress else {"cwords": last["cwords"] + cword}
            return now, (word, top, middle, hidden, below, cwhat, cwhat - last["what"], cword)

        start = {"heard": (self.words, 0.5 * self.has_winner), "word": (self.words, 1 / self.words)}
        start |= {"hidden": (self.hidden, 0.5), "what": (concepts, 0.5), "cwheres": (roles, 0)}
        start |= {} if self.ccompress else {"cwords": (self.words, 0)}
        first = {name: self.full(count, *each) for name, each in start.items()}
        return self.library.ticks(
            tick, first, self.one_hot(words), items["lengths"][0] if count == 1 else None
        )

    def update(self, state, items):
        xp, w, bindings, concepts, roles = self.xp, state[0], 6 * items["bindings"], self.concepts, self.roles
        word, top, middle, hidden, below, cwhat, d_copied, cword = self.forward(w, items)
        words = items["words"].T[: len(word)]
        live = (words != NO_WORD)[..., None]
        d_word = (word - self.one_hot(words)) * live
        d_top = self._back(d_word, w["word"]) * top * (1 - top)
        where = middle[..., :roles]
        d_where = bound(d_top[..., :concepts], bindings.swapaxes(1, 2)) * where * (1 - where)
        d_middle = xp.concatenate([d_where, d_top[..., concepts:]], -1)
        d_hidden = self._back(d_middle, w["where"]) * hidden * (1 - hidden)
        reached = roles + self.ccompress
        g, cwhere, ccompress = (
            self._back(d_hidden, w["hidden"][:reached]),
            below[..., :roles],
            below[..., roles:reached],
        )
        d_cwhere = cwhere * (g[..., :roles] - (g[..., :roles] * cwhere).sum(-1)[..., None])
        d_cwhat = d_copied * live + bound(d_cwhere, bindings) * cwhat * (1 - cwhat)
        d_lexical = xp.concatenate([d_cwhat, g[..., roles:] * ccompress * (1 - ccompress)], -1)
        pairs = {"cwhat": (cword, d_lexical), "hidden": (below, d_hidden)}
        return self.stepped(state, pairs | {"where": (hidden, d_middle), "word": (top, d_word)})

    def _back(self, d, w):
        return (flat(d) @ w.T).reshape(*d.shape[:-1], -1)


class Twomey(Fitz):
    momentum, is_bounded, compress, ccompress = 0.9, True, 10, 10


class FullBatch(Twomey):
    rate, hidden, has_winner, batch = 0.2, 20, False, None


NETWORKS = {
    "fitz": Fitz,
    "twomey": Twomey,
    "full_batch": FullBatch,
    "xor": Xor,
    "tutorial": Tutorial,
    "srn": LargeSrn,
    "srn_through_time": LargeSrnThroughTime,
    "lstm": Lstm,
}
