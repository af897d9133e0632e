"""Damaged text gives facts, a gap or a clear refusal, and never another error. Each case follows from its seed."""

import random
import re
from contextlib import suppress

import pytest

from gleanline.harvesters.tabular import tmdl
from gleanline.harvesters.tabular.databases import interpret_database
from gleanline.harvesters.tabular.dax.functions import RULES as DAX_RULES
from gleanline.harvesters.tabular.powerquery.run import RULES as M_RULES
from gleanline.harvesters.tabular.queries import read_dax_query
from gleanline.plugins import Connection, Facts, InputError, Ref
from gleanline.plugins.facts import Derive, Read
from gleanline.plugins.packing import pack
from tests.tabular.models import database, table
from tests.tabular.test_dax import CUSTOMER, MEASURES, SALE
from tests.tabular.test_formats import EXPRESSIONS, TMDL
from tests.tabular.test_power_query import QUERIES, SHARED

MODEL = Connection("olap", "", "Fuzz")
SEEDS, CASES = range(4), 300
ODD = [*"\"'[](){},.;=#@&\t\n", "/*", "//", "```", "é", "1e999", "0x", "#(D800)", "null", "{}", "[]", "each", "type"]


def mutate(chance, samples):
    pieces = re.findall(r"\w+|\W", chance.choice(samples)) or [""]
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(pieces))
        other = chance.choice(re.findall(r"\w+|\W", chance.choice(samples)) or [""])
        pieces[at] = chance.choice(["", other, pieces[at] + other, chance.choice(ODD), chance.choice(pieces)])
    return "".join(pieces)


def call(chance, functions, values, depth=2):
    """A call with the wrong number and kinds of arguments."""
    if not depth or chance.random() < 0.3:
        return chance.choice(values)
    arguments = [
        call(chance, functions, values, depth - chance.choice([1, depth])) for _ in range(chance.randint(0, 6))
    ]
    return f"{chance.choice(functions)}({', '.join(arguments)})"


def interpret(document):
    facts = Facts()
    interpret_database(facts, document, MODEL)
    pack(facts.result)
    return facts.result


@pytest.mark.parametrize("seed", SEEDS)
def test_dax(seed):
    chance, samples = random.Random(seed), [case[0] for case in MEASURES]
    values = ["Sale", "Sale[Qty]", "[m0]", '"a"', "1", "", "{(1, 2), 3}", "ROLLUP(Sale[Id])"]
    texts = [mutate(chance, samples) for _ in range(CASES)]
    texts += [call(chance, sorted(name for name in DAX_RULES if name != "{}"), values) for _ in range(CASES)]
    made = [table(f"T{at}", ["a"], source={"type": "calculated", "expression": e}) for at, e in enumerate(texts)]
    measures = {f"m{at}": text for at, text in enumerate(texts)}
    assert len(interpret(database(table("Sale", SALE, measures=measures), CUSTOMER, *made)).declarations) == 2 + len(
        texts
    )
    facts = Facts()
    for text in texts:
        read_dax_query(facts.declare(Ref(MODEL, "", "R", "report")), f"EVALUATE {text}", MODEL)
    pack(facts.result)


@pytest.mark.parametrize("seed", SEEDS)
def test_power_query(seed):
    chance, samples = random.Random(seed), [case[0] for case in QUERIES if len(case[0]) < 500]
    values = ["S", "Db", '"Qty"', '""', '{"Qty"}', '{{"Qty", "X"}}', "{}", "{{}}", "null", "1", "each [Qty]", "[a = S]"]
    values += ['File.Contents("a")', 'Folder.Files("f")', "{S, C}", "Text.Upper", "S[Qty]"]
    texts = [mutate(chance, samples) for _ in range(CASES)]
    texts += [call(chance, sorted(M_RULES), values) for _ in range(CASES * 2)]
    expressions = [{"name": name, "expression": text} for name, text in SHARED.items()]
    tables = [table(f"T{at}", ["X", "Qty"], text) for at, text in enumerate(texts)]
    assert len(interpret(database(*tables, expressions=expressions)).declarations) >= len(texts)


@pytest.mark.parametrize("seed", SEEDS)
def test_tmdl(seed):
    chance, read = random.Random(seed), 0
    for _ in range(CASES):
        with suppress(InputError):
            interpret(tmdl.read_database([("a.tmdl", mutate(chance, [TMDL + EXPRESSIONS]))]))
            read += 1
    assert 0 < read < CASES


@pytest.mark.parametrize("seed", SEEDS)
def test_a_name_in_a_string_or_a_comment_is_no_reference(seed):
    chance = random.Random(seed)
    for _ in range(50):
        noise = "".join(chance.choices([*ODD, "Sale[Price]", "[Price]", "*/"], k=8))
        string, comment = noise.replace('"', '""'), noise.replace("*", "").replace("\n", "")
        hidden = f'& "{string}" /* {comment} */ // {comment}\n'
        query = f'Table.AddColumn({SHARED["S"]}, "X", each [Qty] {hidden})'
        steps = interpret(database(table("Sale", ["X"], query, {"M": f"MAX([X]) {hidden}"}))).steps
        picks = [pick for step in steps if isinstance(step, Derive) for f in step.fields for pick in f.sources]
        assert {pick.column for pick in picks if isinstance(steps[pick.rows], Read)} == {"Qty", "X"}
