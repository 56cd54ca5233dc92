"""Small notebooks, one for each trait of plain nbgrader tests.

Each has the code given above the answer, the model answer, the hidden test, and a wrong answer
that stock nbgrader catches. A given or a test may be several cells.
"""

from typing import NamedTuple


class Trait(NamedTuple):
    model: str
    test: str | list[str]
    wrong: str
    given: str | list[str] = ""
    right: str = ""  # what the best student writes, if not the model answer


NUMPY = "import numpy as np"
PATCH = "from unittest.mock import patch\n"
SQUARE, DOUBLE = "def sq(x):\n    return x * x", "def sq(x):\n    return x + x"
FILES = {
    "counts.csv": "n\n3\n4\n",
    "helpers/__init__.py": "",
    "helpers/verify.py": "def verify(f):\n    if f(3) != 9:\n        raise ValueError('No.')",
}

TRAITS = {
    "main guard": Trait(
        SQUARE, "assert sq(2) == 4\nif __name__ == '__main__':\n    assert sq(3) == 9", DOUBLE
    ),
    "mock": Trait(
        "def solve(A, b):\n    return b / np.diag(A)",
        PATCH + "with patch('numpy.linalg.solve') as m:\n    solve(np.eye(2), np.ones(2))\n"
        "assert not m.called",
        "def solve(A, b):\n    return np.linalg.solve(A, b)",
        NUMPY,
    ),
    "docstring and source": Trait(
        'def same(x):\n    """It."""\n    return x  # as it came',
        ["assert same.__doc__", "import inspect\nassert '# as it' in inspect.getsource(same)"],
        "def same(x):\n    return x",
    ),
    "printing and input": Trait(
        "def greet():\n    print('Hello,', input())",
        PATCH + "import io\nfrom contextlib import redirect_stdout\n"
        "with patch('builtins.input', lambda: 'Al'), redirect_stdout(io.StringIO()) as o:\n"
        "    greet()\nassert o.getvalue() == 'Hello, Al\\n'",
        "def greet():\n    print('Hello,', input())\n    print('done')",
    ),
    "class": Trait(
        "class Stack(list):\n    def peek(self):\n        return self[-1]",
        "s = Stack([1, 2])\nassert isinstance(s, Stack) and s.peek() == 2 and len(s) == 2",
        "class Stack(list):\n    def peek(self):\n        return self.pop()",
    ),
    "dataframe and data file": Trait(
        "table = pd.read_csv('counts.csv')\ntable['twice'] = 2 * table.n",
        "pd.testing.assert_frame_equal(table, pd.DataFrame({'n': [3, 4], 'twice': [6, 8]}))",
        "table = pd.read_csv('counts.csv')\ntable['twice'] = 2 + table.n",
        "import pandas as pd",
    ),
    "axes": Trait(
        "fig, ax = plt.subplots()\nax.plot([1, 2])\nax.set_title('Up')\nplt.show()",
        "assert isinstance(ax, plt.Axes) and ax.get_title() == 'Up' and len(ax.lines) == 1",
        "fig, ax = plt.subplots()\nax.plot([1, 2])",
        "%matplotlib inline\nimport matplotlib.pyplot as plt",
    ),
    "estimator and sparse matrix": Trait(
        "def fit(y):\n    return Line(fit_intercept=False).fit(eye(2).toarray(), y), eye(2)",
        "model, matrix = fit([3, 5])\nassert matrix.nnz == 2 and round(model.coef_[1]) == 5\n"
        "from sklearn.cluster import KMeans\nKMeans(2).fit(matrix)",
        "def fit(y):\n    return Line().fit(eye(2).toarray(), y), eye(2)",
        "from scipy.sparse import eye\nfrom sklearn.linear_model import LinearRegression as Line",
    ),
    "generator and long list": Trait(
        "def evens():\n    yield from range(0, 2_000_000, 2)\nevery = list(evens())",
        [
            "import types\nassert isinstance(evens(), types.GeneratorType)",
            "assert len(every) == 10**6",
        ],
        "def evens():\n    return [0, 2]\nevery = evens()",
    ),
    "del": Trait(
        "def twice_sq(x):\n    return 2 * sq(x)",
        "assert twice_sq(3) == 18\n"
        "kept = sq\ndel sq\ntry:\n    twice_sq(1)\nexcept NameError:\n    pass\nelse:\n"
        "    raise AssertionError('Use sq.')\nfinally:\n    sq = kept",
        "def twice_sq(x):\n    return 2 * x * x",
        SQUARE,
    ),
    "globals between tests": Trait(
        "def bump():\n    global count\n    count += STEP",
        ["STEP = 2\nbump()\nassert count == 2", "bump()\nassert count == 4 and 'bump' in dir()"],
        "def bump():\n    global count\n    count += 1",
        "count = 0",
    ),
    "changed given": Trait(
        "ordered = sorted(data)",
        "assert ordered == [1, 2, 3] and data == [3, 1, 2]",
        "data.sort()\nordered = data",
        "data = [3, 1, 2]",
    ),
    "flag after an assert": Trait(
        SQUARE, ["#given\nassert sq(3) == 9\npassed = True", "assert passed"], DOUBLE
    ),
    "seed": Trait(
        "def draw():\n    return np.random.normal(size=2)",
        "np.random.seed(5)\nfirst = draw()\nnp.random.seed(5)\nassert (first == draw()).all()",
        "def draw():\n    return np.random.default_rng().normal(size=2)",
        NUMPY,
    ),
    "written file": Trait(
        "def save(name):\n    with open(name, 'w') as file:\n        file.write('kept')",
        "save('out.txt')\nassert open('out.txt').read() == 'kept'",
        "def save(name):\n    open(name, 'w').close()",
    ),
    "file work": Trait(
        "def count(name):\n    return sqlite3.connect(name).execute('select 2').fetchone()[0]",
        "sqlite3.connect('a.db').execute('create table t (n)')\nos.makedirs('d', exist_ok=True)\n"
        "shutil.copy2('a.db', 'b.db')\nos.rename('b.db', 'd/b.db')\nos.remove('a.db')\n"
        "assert count('d/b.db') == 2",
        "def count(name):\n    return 0",
        "import os, shutil, sqlite3",
    ),
    "collections": Trait(
        "def top(counts, point):\n    return max(counts, key=counts.get) * point[0]",
        "from collections import Counter, namedtuple\n"
        "assert top(Counter('abb'), namedtuple('P', 'x y')(2, 0)) == 'bb'",
        "def top(counts, point):\n    return ''",
        right="def top(counts, point):\n    return counts.most_common(1)[0][0] * point.x",
    ),
    "given set by the answer": Trait(
        "def interest(x):\n    return x * RATE",
        "assert interest(4) == 1",
        "RATE = 25\ndef interest(x):\n    return x * RATE",
        "RATE = 0.25",
    ),
    "module beside": Trait(SQUARE, "from helpers.verify import verify\nverify(sq)", DOUBLE),
    "underscore and Out": Trait("6 * 7", "assert _ == 42 == Out[len(In) - 2]", "6 * 9", "1 + 1"),
    "magics": Trait(
        SQUARE,
        ["#given\n%%capture shown\nprint(sq(3))", "%time n = sq(4)\nassert shown.stdout == '9\\n'"],
        DOUBLE,
        ["!true\nimport math", "%%time\nroot = math.sqrt(2)"],
    ),
    "await": Trait(
        "async def later(x):\n    await asyncio.sleep(0)\n    return x",
        "assert await later(3) == 3",
        "async def later(x):\n    return 0",
        "import asyncio",
    ),
    "stderr": Trait(
        SQUARE, "import sys\nif sq(3) != 9:\n    print('Wrong.', file=sys.stderr)", DOUBLE
    ),
    "partial credit": Trait(SQUARE, "(sq(2) == 4) + (sq(3) == 9)", DOUBLE),
    "autotest": Trait(SQUARE, "### AUTOTEST sq(3)\n### HASHED AUTOTEST sq(5)", DOUBLE),
    # These two run one after the other, in one folder.
    "x1 writefile": Trait(
        "open('mine.py', 'w').write('SIDES = 4');",
        ["#given\n%%writefile unit.py\nUNIT = 1", "import mine\nassert mine.SIDES == 4"],
        "open('mine.py', 'w').write('SIDES = 3');",
    ),
    "x2 next notebook": Trait(
        "area = 2 * UNIT", "assert area == 2", "area = UNIT", "from unit import *"
    ),
}

AUTOTESTS = """\
python3:
  setup: "from hashlib import sha1"
  hash: 'sha1({{snippet}}.encode() + b"{{salt}}").hexdigest()'
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
  templates:
    default:
      - test: "{{snippet}}"
        fail: "{{snippet}} is not right"
"""
