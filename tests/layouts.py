"""Random documents with random layout and comments, and random values to put in them."""

import itertools
import json
import re

from hypothesis import strategies as st

randoms = st.randoms(use_true_random=True)
KEYS = ["a", "b", "hooks", "list", "é", "x y", "a.b"]
WORDS = [
    *["x", "two words", "é ✓ 𝄞", "", " padded ", "a,b", "a: b", "a #b", "[x]", "{y}", "]", "- x"],
    *["// no", "/* no */", "it's", '"quoted"', "'''", "back\\slash\\", "two\nlines", "tab\t"],
    *["yes", "No", "on", "null", "~", "1_000", "1:30", "0o7", "1e3", "2024-01-02", ".5", "<<"],
    *["*x", "&x", "!x", "%x", "@x", "---", "...", "x:", "?", "\x7f", "\x85", "\u2028", "\ufeff"],
    "long " * 60 + "line",
]


def value(random, depth=2):
    kind = random.randrange(6 if depth else 3)
    if kind < 2:
        return random.choice(WORDS)
    if kind == 2:
        return random.choice([0, -7, 1.5, 1e20, True, False])
    if kind == 3:
        return [value(random, depth - 1) for _ in range(random.randrange(3))]
    keys = random.sample(KEYS + WORDS[:30], random.randrange(3))
    table = {key: value(random, depth - 1) for key in keys}
    return [table] if kind == 4 else table


def document(random, format):
    writer = _Writer(random)
    text = getattr(writer, format)()
    if random.random() < 0.3:
        text = text.rstrip("\n")
    endings = random.choice([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
    return re.sub("\n", lambda _: random.choice(endings), text)


class _Writer:
    def __init__(self, random):
        self.random, self.pick, self.count = random, random.choice, itertools.count()

    def some(self, most=3):
        return range(self.random.randint(0, most))

    def keys(self, least=0):
        return self.random.sample(KEYS, self.random.randint(least, 3))

    def note(self):
        return f"note{next(self.count)}" + self.pick(["", "", " ", ' "', " [,", " it's", " #"])

    def gap(self, format, indent, lines):
        """What may stand between two tokens inside brackets."""
        spaces = ["", "", " "] + ["\t"] * (format != "yaml")
        block = [f"/*{self.note()}*/", f" /* {self.note()}\n */ "] if format == "json" else []
        if not lines:
            return self.pick(spaces * 3 + block[:1])
        comment = ("// " if format == "json" else "# ") + self.note()
        starts = ["", "", "", "", " ", "\n", f" {comment}", f"\n{indent}{comment}", *block]
        return self.pick(starts) + "\n" + indent if self.random.random() < 0.9 else ""

    def inline(self, format, depth, indent="", keyed=None):
        if keyed is None and (not depth or self.random.random() < 0.4):
            return self.pick(["1", "true", "-2.5", json.dumps(self.pick(WORDS[:2] + WORDS[3:20]))])
        keyed = self.random.random() < 0.5 if keyed is None else keyed
        one_line = format == "toml" and keyed
        lines = not one_line and self.random.random() < 0.6
        inner = indent + self.pick(["  ", "    ", "\t" if format != "yaml" else " "])
        between = self.pick(["=", " = "] if format == "toml" else [": ", " : ", ":"])
        leads = [f'"{key}"{between}' for key in self.keys()] if keyed else [""] * len(self.some())
        members = [
            self.gap(format, inner, lines) + lead + self.inline(format, depth - 1, inner)
            for lead in leads
        ]
        commas = [self.gap(format, inner, False) + "," for _ in members]
        if commas and (one_line or self.random.random() < 0.7):
            commas[-1] = ""
        inside = "".join(map(str.__add__, members, commas)) + self.gap(format, indent, lines)
        return f"{{{inside}}}" if keyed else f"[{inside}]"

    def filler(self, indent="", start="#"):
        """Blank lines and comment lines."""
        lines = [self.pick(["", "", " ", f"{indent}{start} {self.note()}"]) for _ in self.some(2)]
        return "".join(f"{line}\n" for line in lines) if self.random.random() < 0.5 else ""

    def line_end(self):
        return self.pick(["", "", "", " ", f" # {self.note()}"]) + "\n"

    def json(self):
        root = self.inline("json", 3, keyed=True) + "\n" if self.random.random() < 0.95 else ""
        return self.filler(start="//") + root + self.filler(start="//")

    def toml(self):
        return self.table((), 2, None) + self.filler()

    def table(self, path, depth, brackets):
        indent, pairs, tables = self.pick(["", "", "  ", "\t"]), "", ""
        for key in self.keys():
            key = key if key.isascii() and key.isalpha() else self.pick([f'"{key}"', f"'{key}'"])
            kind = self.random.randrange(6 if depth else 4)
            if kind == 4:
                tables += self.table((*path, key), depth - 1, "[{}]")
            elif kind == 5:
                for _ in range(self.random.randint(1, 2)):
                    tables += self.table((*path, key), depth - 1, "[[{}]]")
            else:
                for name in [f"{key}.a", f"{key} . b.c"] if kind == 3 else [key]:
                    texts = ['"""\n# text\n[a]\n"""""', "'''\n'' \n\n'''", "1979-05-27 07:32:00"]
                    held = self.pick([self.inline("toml", 2, indent)] * 6 + [*texts, "nan"])
                    pairs += f"{self.filler(indent)}{indent}{name} = {held}{self.line_end()}"
        if not brackets:
            return pairs + tables
        header = self.filler() + brackets.format(".".join(path)) + self.line_end()
        if brackets == "[{}]" and tables and self.random.random() < 0.5:
            return tables + header + pairs if pairs or self.random.random() < 0.3 else tables
        return header + pairs + tables

    def yaml(self):
        head = self.pick(["", "", "", "---\n", "%YAML 1.2\n--- # start\n"])
        kind, indent = self.random.random(), self.pick(["", "", "", " "])
        root = self.block(3, indent, True) if kind < 0.85 else ""
        root = self.inline("yaml", 2, keyed=True) + "\n" if kind > 0.92 else root
        tail = self.pick(["", "", "...\n"]) if head else ""
        return self.filler() + head + root + self.filler() + tail

    def block(self, depth, indent, keyed):
        text, dash = "", self.pick(["-", "-", "-  "])
        for key in self.keys(1):
            lead = self.pick([f"{key}:", f"{key}:", f'"{key}":', f"? {key}\n{indent}:"])
            inner = indent + self.pick(["  ", "  ", "    ", " "])
            kind = self.random.randrange(8 if depth else 4)
            text += self.filler(indent) + indent + (lead if keyed else dash)
            if kind < 2:
                held = self.pick([self.inline("yaml", 2, inner), "plain text", f"a\n{inner}b"])
                text += f" {held}{self.line_end()}"
            elif kind == 2:
                text += self.line_end()
            elif kind == 3:
                header = self.pick(["|", "|+", "|-", ">", ">+"])
                text += f" {header}{self.line_end()}{inner}# text\n" + self.pick(["", "\n"])
            elif not keyed and kind < 7:
                inner = indent + " " * (len(dash) + 1)
                text += " " + re.sub(r"^(?:\s|#.*)*", "", self.block(depth - 1, inner, kind < 6))
            else:
                flush = keyed and kind == 7
                text += self.pick(["", "", "", " &anchor"]) + self.line_end()
                text += self.block(depth - 1, indent if flush else inner, kind < 6)
        return text

    def prose(self):
        parts = ["# Title", "Words é.", "- a\n  - b", "```\ncode\n```", "    code", "> quote", ""]
        parts += ["```\n<!-- hookseal:end tool-0 -->\n```", "<!-- note -->", " ", "| a |\n|---|"]
        return "".join(self.pick(parts) + self.pick(["\n", "\n\n"]) for _ in self.some(5))

    def shell(self):
        return self.filler() + "".join(f"export A=é\n{self.filler()}" for _ in self.some())
