"""The three hand-wired models as NumPy by hand: float32, many trials at once, in place, and with BLAS.

Inhibition is worked out from sums, as in connlang. Each function returns what connlang's test gives.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

F = np.float32


def bounded(a, net, rest, decay, low):
    """a += net (1 - a) or net (a - low), less decay (a - rest). It uses `net` up."""
    up = np.maximum(net, 0)
    net -= up
    up *= 1 - a
    net *= a - F(low)
    a *= F(1 - decay)
    a += up
    a += net
    a += F(decay) * rest
    np.clip(a, F(low), F(1), out=a)


def interactive_activation(font, words, rests, shown, batch):
    """Returns the first cycle at which each shown word reaches 0.5. `font` is [26, 28]."""
    has = np.zeros((len(words), 104), F)
    np.put_along_axis(has, words + 26 * np.arange(4), 1, 1)
    upward, downward = np.ascontiguousarray((F(0.11) * has - F(0.04)).T), F(0.3) * has
    seeing, times = font @ (0.155 * font - 0.15).T.astype(F), []
    for first in range(0, len(shown), batch):
        own = shown[first : first + batch]
        given, rows = seeing[words[own]].reshape(len(own), 104).astype(F), np.arange(len(own))
        letters, a, course = np.zeros((len(own), 104), F), np.tile(rests, (len(own), 1)), []
        for _ in range(40):
            sent = np.maximum(a, 0)
            net = np.maximum(letters, 0) @ upward
            bounded(letters, given + sent @ downward, F(0), 0.07, -0.2)
            sent -= sent.sum(1, keepdims=True)
            sent *= F(0.21)
            net += sent
            bounded(a, net, rests, 0.07, -0.2)
            course.append(a[rows, own] >= 0.5)
        times.append(np.where(np.any(course, 0), np.argmax(course, 0) + 1, np.nan))
    return np.concatenate(times)


def _band(rows, columns, weight):
    return np.fromfunction(weight, (rows, columns)).astype(F)


class Trace:
    """TRACE, with every value as [units, trials, slices], so that each product is one call of BLAS."""

    def __init__(self, vectors, forms):
        self.v, self.forms = vectors.astype(F), forms
        self.lengths = np.array([len(form) for form in forms])
        self.longest = self.lengths.max()
        self.spelling = np.zeros((len(forms), len(vectors), self.longest), F)
        for word, form in enumerate(forms):
            self.spelling[word, form, np.arange(len(form))] = 1
        self.spelling = self.spelling.reshape(len(forms), -1)
        self.reach = 33 + 2 * self.longest
        self.ramp = _band(99, 33, lambda t, s: np.maximum(0, 6 - abs(t - 3 * s)) * 0.02 * 6 / 146)
        self.near = _band(33, self.reach, lambda s, u: np.where(abs(s - u) < 2, (8 - 2 * abs(s - u)) / 21, 0))
        cells = _band(33, 33, lambda s, c: (c == s) | (c == s - 1))
        self.shared, self.own_cells = cells @ cells.T, cells.sum(1)
        kinds = np.unique(self.lengths)
        self.by_length = (self.lengths == kinds[:, None]).astype(F)
        self.kind = np.searchsorted(kinds, self.lengths)
        self.covers = np.stack([_band(33, 33, lambda u, c, n=n: (u <= c) & (c < u + 2 * n)) for n in kinds])
        self.own_share = self.covers.sum(2)[self.kind][:, None]

    def speech(self, heard, silence):
        x = np.zeros((63, len(heard), 99), F)
        for trial, word in enumerate(heard):
            symbols = [silence, *self.forms[word], silence]
            ramps = np.maximum(0, 1 - abs(np.arange(99) - 6 * np.arange(1, len(symbols) + 1)[:, None]) / 6)
            x[:, trial] = np.minimum(1, self.v[symbols].T @ ramps)
        return x

    def winners(self, heard, silence):
        count, x = len(heard), self.speech(heard, silence)
        features, phonemes = np.full((63, count, 99), -0.1, F), np.full((len(self.v), count, 33), -0.1, F)
        words = np.full((len(self.forms), count, 33), -0.01, F)
        for cycle in range(1, 91):
            f, p, w = np.maximum(features, 0), np.maximum(phonemes, 0), np.maximum(words, 0)
            to_phonemes = (self.v @ f.reshape(63, -1)).reshape(-1, 99) @ self.ramp
            fed = (self.spelling.T @ w.reshape(len(w), -1)).reshape(len(p), self.longest, count, 33)
            placed = np.zeros((len(p), count, self.reach), F)
            for place in range(self.longest):
                placed[:, :, 2 * place : 2 * place + 33] += fed[:, place]
            to_phonemes += placed.reshape(-1, self.reach) @ (F(0.03) * self.near.T)
            to_phonemes = to_phonemes.reshape(p.shape) - F(0.04) * (
                p.sum(0) @ self.shared - self.own_cells * p
            )

            smooth = (p.reshape(-1, 33) @ (F(0.1) * self.near)).reshape(len(p), count, -1)
            windows = sliding_window_view(smooth, 33, 2)[:, :, : 2 * self.longest : 2].transpose(0, 2, 1, 3)
            to_words = (self.spelling @ windows.reshape(-1, count * 33)).reshape(w.shape)
            w *= w
            cells = ((self.by_length @ w.reshape(len(w), -1)).reshape(-1, count, 33) @ self.covers).sum(0)
            w *= self.own_share
            w -= (cells @ self.covers.transpose(0, 2, 1))[self.kind]
            w *= F(0.03)
            to_words += w

            levels = f.reshape(7, 9, count, 99)
            levels -= levels.sum(1, keepdims=True)
            f *= F(0.04)
            f[:, :, cycle] += x[:, :, cycle]
            bounded(features, f, F(-0.1), 0.01, -0.3)
            bounded(phonemes, to_phonemes, F(-0.1), 0.03, -0.3)
            bounded(words, to_words, F(-0.01), 0.05, -0.3)
        return words[1:].max(2).argmax(0) + 1


def trace(vectors, forms, heard, silence, batch):
    """Returns the winner at cycle 90 for each word that is heard. Word 0 is the silence, and cannot win."""
    model = Trace(vectors, forms)
    parts = (heard[first : first + batch] for first in range(0, len(heard), batch))
    return np.concatenate([model.winners(part, silence) for part in parts])


def naming(weights, start, words, slots, trials, batch, one_draw):
    """Returns the winner of each slot in each trial. With `one_draw`, the two noises are drawn as one."""
    random, said = np.random.default_rng(1), []
    passing = weights.astype(F)
    for first in range(0, trials, batch):
        a = np.tile(start.astype(F), (min(batch, trials - first), 1))
        for step in range(16):
            if step == 8:
                a[np.arange(len(a)), words.start + a[:, words].argmax(1)] += 100
            a = F(0.4) * a + np.maximum(a, 0) @ passing
            growing = F(0.16) * np.maximum(a, 0)
            if one_draw:
                a += np.sqrt(F(0.01**2) + growing * growing) * random.standard_normal(a.shape, F)
            else:
                a += F(0.01) * random.standard_normal(a.shape, F) + growing * random.standard_normal(
                    a.shape, F
                )
        said.append(np.column_stack([a[:, slot].argmax(1) for slot in slots]))
    return np.concatenate(said)
