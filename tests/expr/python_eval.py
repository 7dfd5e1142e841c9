"""The oracle for expressions: Python's eval, made to fail where a value leaves 64 bits.

Reads the value lists of a, b and c from the first line, and an expression from each further line.
Prints a line for each expression, with its value at every configuration.
"""

import ast
import itertools
import math
import sys


def checked(value):
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        raise OverflowError
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError
    return value


class CheckEachStep(ast.NodeTransformer):
    def generic_visit(self, node):
        super().generic_visit(node)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
            return ast.Call(ast.Name("checked", ast.Load()), [node], [])
        return node


def cdiv(a, b):
    return checked(-(-a // b))


def next_pow2(x):
    return 1 if x <= 1 else 1 << (math.ceil(x) - 1).bit_length()


NAMES = {
    "checked": checked,
    "cdiv": cdiv,
    "next_pow2": next_pow2,
    "round_up": lambda a, b: cdiv(a, b) * b,
    "math": math,
}


def shown(code, a, b, c):
    try:
        value = eval(code, NAMES, {"a": a, "b": b, "c": c})
    except (ArithmeticError, TypeError, ValueError, LookupError):
        return "fails"
    return repr(int(value) if isinstance(value, bool) else value)


lists = ast.literal_eval(sys.stdin.readline())
for line in sys.stdin:
    tree = ast.fix_missing_locations(CheckEachStep().visit(ast.parse(line, mode="eval")))
    code = compile(tree, "expression", "eval")
    print(*(shown(code, *point) for point in itertools.product(*lists)))
