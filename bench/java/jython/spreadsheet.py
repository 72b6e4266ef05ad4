"""A spreadsheet whose cells hold formulas over earlier cells, in arithmetic modulo a prime."""

import operator
import re

TOKEN = re.compile(r"c\d+|\d+|[-+*()]")
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Number(object):
    def __init__(self, number):
        self.number = number

    def value(self, sheet):
        return self.number


class Reference(object):
    def __init__(self, name):
        self.name = name

    def value(self, sheet):
        return sheet.values[self.name]


class Operation(object):
    def __init__(self, symbol, left, right):
        self.apply = OPERATORS[symbol]
        self.operands = (left, right)

    def value(self, sheet):
        return self.apply(*[operand.value(sheet) for operand in self.operands]) % sheet.modulus


def parse(tokens):
    token = next(tokens)
    if token == "(":
        left, symbol, right = parse(tokens), next(tokens), parse(tokens)
        if next(tokens) != ")":
            raise SyntaxError("a bracket is not closed")
        return Operation(symbol, left, right)
    return Reference(token) if token.startswith("c") else Number(int(token))


class Sheet(object):
    def __init__(self, modulus):
        self.modulus = modulus
        self.formulas = {}
        self.values = {}

    def edit(self, text):
        """Takes lines such as `c7=(c2*31)`, and returns the values of all cells in order."""
        for line in text.splitlines():
            name, formula = line.split("=")
            self.formulas[name] = parse(match.group() for match in TOKEN.finditer(formula))
        names = sorted(self.formulas, key=lambda name: int(name[1:]))
        self.values = {}
        for name in names:
            self.values[name] = self.formulas[name].value(self)
        return ",".join("%d" % self.values[name] for name in names)
