"""Seeded functions of statements: views, aliases, updates, nested loops and branches.

Floats hold small whole numbers, so every order of a sum gives the same bits, and both sides take the same branches.
"""

import random

import numpy as np

VECTORS, MATRICES, INTS, NUMBERS = ["x", "y", "u", "v"], ["a", "b"], ["n", "m"], ["s", "t"]


class Writer:
    """Vectors have the length N and matrices are N by N, whatever views or copies the names hold."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.indices = []  # Of the loops around the statement: ints from 0 to N - 1.
        self.loops = 0
        self.lines = []
        self.most_lines = 3 + int(self.rng.expovariate(0.4))  # Beyond these, no further loop or branch begins.

    def one_of(self, *makers):
        maker = self.rng.choice(makers)
        return maker() if callable(maker) else maker

    def index(self):
        pick = self.rng.choice
        own = pick(self.indices) if self.indices else "0"
        return self.one_of(
            own, own, own, f"{own} - 1", f"~{own}", str(pick([0, 1, -1, -2])), f"{pick(INTS)} % N", f"k[{own}]"
        )

    def integer(self):
        a, b = self.rng.choice(INTS), self.rng.choice([*INTS, *self.indices, "3"])
        return self.one_of(
            f"({a} + {b}) % 11",
            f"{a} * {b} % 7",
            f"{a} // 2",
            f"max({a} - {b}, 0)",
            f"int(k[{self.index()}])",
            lambda: f"int({self.number(1)}) % 5",
        )

    def number(self, depth=0):
        pick = self.rng.choice
        simple = [
            pick(NUMBERS),
            f"{pick(VECTORS)}[{self.index()}]",
            f"{pick(MATRICES)}[{self.index()}, {self.index()}]",
        ]
        if depth > 1:
            return self.one_of(*simple)
        return self.one_of(
            *simple,
            lambda: f"({self.number(depth + 1)} {pick('+-*')} {self.number(depth + 1)}) % 7",
            lambda: f"({self.number(depth + 1)} + {pick(INTS)})",
            lambda: f"({self.vector(depth + 1)})[{self.part()}].sum() % 9",
            lambda: f"({self.vector(depth + 1)}).max()",
            lambda: f"{pick(['min', 'max'])}({self.number(depth + 1)}, {self.number(depth + 1)})",
            lambda: f"({self.number(depth + 1)} if {self.condition(depth + 1)} else {self.number(depth + 1)})",
        )

    def part(self):
        bound = self.index
        return self.one_of(
            lambda: f":{bound()}",
            lambda: f"{bound()}:",
            lambda: f"{bound()}:{bound()}",
            "1:-1",
            "::2",
            lambda: f"{bound()}::-2",
            lambda: f"::{self.rng.choice(INTS)} % 3 + 1",
        )

    def view(self):
        vector, matrix = self.rng.choice(VECTORS), self.rng.choice(MATRICES)
        return self.one_of(
            vector,
            vector,
            vector,
            f"{vector}[::-1]",
            f"{matrix}[{self.index()}]",
            f"{matrix}[:, {self.index()}]",
            f"{matrix}.T[{self.index()}][::-1]",
        )

    def vector(self, depth=0):
        if depth > 1:
            return self.view()
        return self.one_of(
            self.view,
            self.view,
            lambda: f"({self.vector(depth + 1)} {self.rng.choice('+-*')} {self.vector(depth + 1)}) % 7",
            lambda: f"({self.vector(depth + 1)} + {self.number(depth + 1)})",
            lambda: f"{self.view()}.copy()",
            lambda: f"{self.view()}[k]",
            lambda: f"({self.rng.choice(MATRICES)} @ {self.view()}) % 5",
            lambda: f"np.roll({self.view()}, {self.rng.choice(INTS)})",
        )

    def condition(self, depth=0):
        simple = [
            lambda: f"{self.number(2)} {self.rng.choice(['<', '>=', '!='])} {self.number(2)}",
            lambda: f"{self.rng.choice([*INTS, *self.indices])} % {self.rng.choice([2, 3])}",
        ]
        if depth > 0:
            return self.one_of(*simple)
        return self.one_of(
            *simple,
            lambda: f"{self.condition(1)} {self.rng.choice(['and', 'or', 'and not'])} {self.condition(1)}",
            lambda: f"({self.view()} > 5).any()",
        )

    def simple_statement(self):
        pick, part = self.rng.choice, self.part()
        operator, (p, q, r) = pick(["=", "=", "+=", "-="]), self.rng.sample(VECTORS, 3)
        return self.one_of(
            lambda: f"{pick(INTS)} = {self.integer()}",
            lambda: f"{pick(NUMBERS)} {operator} {self.number()}",
            lambda: f"{p} = {self.vector()}",
            lambda: f"{p} = {self.vector()}",
            lambda: f"{p} += {self.vector()} % 3",
            f"{p}, {q} = {q}, {p}",
            f"{p}, {q}, {r} = {q}, {r}, {p}",
            lambda: self.one_of("a, b = b, a", "b = a.T", "a = (a + b) % 5", "a[1:] += b[:-1] % 2", "b[:] = a.T"),
            lambda: f"{self.view()}[{self.index()}] {operator} {self.number()} % 7",
            lambda: f"{pick(MATRICES)}[{self.index()}, {self.index()}] {operator} {self.number()} % 7",
            lambda: f"{self.view()}[{part}] {operator} ({self.vector()})[{part}] % 7",
            lambda: f"{self.view()}[k] {operator} {self.one_of(self.vector, self.number)} % 7",
            lambda: f"{p}[{q} > {self.number(2)}] {operator} {self.number(2)} % 7",
            lambda: f"np.add.at({self.view()}, k, {self.number(2)} % 3)",
            lambda: f"np.minimum({self.vector()}, 4, out={self.view()})",
            lambda: f"{pick(NUMBERS)} = bump({self.view()}, {self.index()})",
            lambda: f"log.append({self.number()})",
        )

    def block(self, depth, count):
        for _ in range(count):
            self.statement(depth)

    def line(self, depth, text):
        self.lines.append("    " * (depth + 1) + text)

    def branch(self, depth):
        self.line(depth, f"if {self.condition()}:")
        self.block(depth + 1, self.rng.randint(1, 2))
        if self.rng.random() < 0.3:
            exits = ["break", "continue"] * 3 * (self.loops > 0)
            self.line(
                depth + 1,
                self.one_of(*exits, self.result, "raise ValueError(n)" if self.rng.random() < 0.2 else "pass"),
            )
        if self.rng.random() < 0.4:
            self.line(depth, "else:")
            self.block(depth + 1, self.rng.randint(1, 2))

    def loop(self, depth):
        name, outer = f"i{depth}", self.indices[-1] if self.indices else "n % N"
        if self.rng.random() < 0.25:
            self.line(depth, f"{name} = 0")
            self.line(depth, f"while {name} < N - 1 and ({self.condition(1)} or {name} < {self.rng.choice('012')}):")
            self.line(depth + 1, f"{name} += 1")
        else:
            ranges = (
                ["N", "N", "2", f"{outer}", f"{outer}, N, 2", f"N - 1, {outer}, -1"]
                if depth < 2
                else ["2", f"{outer} % 4"]
            )
            self.line(depth, f"for {name} in range({self.rng.choice(ranges)}):")
        self.indices.append(name)
        self.loops += 1
        self.block(depth + 1, self.rng.randint(1, 2))
        self.indices.pop()
        self.loops -= 1
        if self.rng.random() < 0.15:
            self.line(depth, "else:")
            self.block(depth + 1, 1)

    def statement(self, depth):
        roll = self.rng.random() + 0.1 * depth + (len(self.lines) >= self.most_lines)
        if depth < 3 and roll < 0.4:
            self.loop(depth)
        elif depth < 4 and roll < 0.7:
            self.branch(depth)
        else:
            self.line(depth, self.simple_statement())

    def result(self):
        return "return " + ", ".join(self.returned)

    def function(self):
        self.returned = [*self.rng.sample([*VECTORS, *MATRICES, *INTS, *NUMBERS], 4), "log"]
        self.line(0, "N, m, s, t, log = len(x), 1, x[0], y[-1], []")
        self.line(
            0, f"u, v, b = {self.one_of('x', 'x.copy()', 'a[0]')}, np.zeros_like(y), {self.one_of('a.copy()', 'a.T')}"
        )
        self.block(0, self.rng.randint(1, 3))
        self.line(0, self.result())
        helper = "def bump(w, i):\n    w[i] += 1\n    if w[i] > 4:\n        return w[0]\n    w %= 6\n    return w[-1]\n"
        return f"{helper}def f(x, y, a, k, n):\n" + "\n".join(self.lines) + "\n"


def random_function(seed):
    return Writer(seed).function()


def random_arguments(seed, call):
    """Each call makes them anew. Some share memory."""
    rng = np.random.default_rng([seed, call])
    size, dtype = int(rng.choice([3, 5, 17, 18])), ["f8", "f4", "i8"][seed % 3]
    x, y, a = (rng.integers(0, 7, shape).astype(dtype) for shape in (size, size + 1, (size, size)))
    x, y = [(x, y[1:]), (x, y[1:]), (x, y[1:]), (x, x), (y[:-1], y[1:]), (x, a[:, 1])][rng.integers(6)]
    return x, y, a, rng.integers(0, size, size), int(rng.integers(0, 9))
