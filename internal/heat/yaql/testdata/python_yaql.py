"""Print, for each expression on standard input, a line of cases.tsv: what Python's yaql gives."""

import importlib
import json
import pathlib
import sys

yaql = importlib.import_module("yaql")
engine = yaql.YaqlFactory().create({"yaql.limitIterators": 200})
context = yaql.create_context()
data = json.loads(pathlib.Path(__file__).with_name("data.json").read_text(encoding="utf-8"))

for expression in sys.stdin.read().splitlines():
    result = "syntax error"
    try:
        statement = engine(expression)
        result = "error"
        result = json.dumps(statement.evaluate({"data": data}, context.create_child_context()))
    except Exception:  # any failure is the verdict
        pass
    print(expression, result, sep="\t")
