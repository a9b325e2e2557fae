"""Reads Delta tables for the tests: a JSON request a line in, a JSON answer a line out."""

import datetime
import decimal
import io
import json
import operator
import sys

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, QueryBuilder, write_deltalake

OPERATORS = {"=": operator.eq, "<=": operator.le, ">=": operator.ge}


def parser(kind):
    """Returns what turns a value of /rows into the one that a reader should give."""
    if kind == "timestamp":
        return datetime.datetime.fromisoformat
    if kind == "date":
        return datetime.date.fromisoformat
    return float if kind == "double" else lambda value: value


def lines(rows, json_columns):
    def spell(name, value):
        if value is not None and name in json_columns and isinstance(value, bytes):
            value = json.loads(value, parse_float=decimal.Decimal)
        if isinstance(value, datetime.datetime):
            return value.astimezone(datetime.UTC).isoformat()
        if isinstance(value, (int, decimal.Decimal)) and not isinstance(value, bool):
            return str(decimal.Decimal(value).normalize(decimal.Context(prec=60)))
        return repr(value)

    return sorted(str([(name, spell(name, value)) for name, value in row.items()]) for row in rows)


def compare(request):
    """Returns how each reader differs from /rows: whole, and filtered at the values of each column."""
    location, options = request["location"], request["options"]
    table = DeltaTable(location, storage_options=options)
    kinds = {f["name"]: f["type"] for f in json.loads(table.schema().to_json())["fields"]}
    names = [c["name"] for c in request["columns"]]
    if list(kinds) != names or table.protocol().min_reader_version != 1:
        return [f"the table has {kinds} and {table.protocol()}"]
    json_columns = {c["name"] for c in request["columns"] if c["type"] == "json"}
    served = [json.loads(line, parse_float=decimal.Decimal) for line in request["rows"].split("\n") if line]
    rows = [{n: None if r.get(n) is None else parser(kinds[n])(r[n]) for n in names} for r in served]
    dataset, frame = table.to_pyarrow_dataset(), pl.scan_delta(table, storage_options=options)
    query = QueryBuilder().register("t", table)
    problems = []

    def check(what, want, **readers):
        for reader, read in readers.items():
            try:
                got = lines(read(), json_columns)
            except BaseException as error:  # a panic in Rust is no Exception
                got = [repr(error)]
            if got != lines(want, json_columns):
                problems.append(f"{reader}, {what}: got {len(got)} {str(got)[:300]}, want {len(want)}")

    def sql(where):
        return pa.table(query.execute("select * from t where " + where).read_all()).to_pylist()

    check("all rows", rows, deltalake=lambda: dataset.to_table().to_pylist(), sql=lambda: sql("true"),
          polars=lambda: pl.read_delta(location, storage_options=options).to_dicts())
    for name in names if request["filters"] and not problems else []:
        quoted = '"' + name.replace('"', '""') + '"'
        nulls = [r for r in rows if r[name] is None]
        # deltalake's SQL cannot filter on a dotted name, whoever wrote the table.
        by_sql = {} if "." in name else {"sql": lambda: sql(quoted + " is null")}
        check(f"{name} is null", nulls, **by_sql,
              deltalake=lambda: dataset.to_table(filter=pc.field(name).is_null()).to_pylist(),
              polars=lambda: frame.filter(pl.col(name).is_null()).collect().to_dicts())
        values = [] if name in json_columns else sorted({r[name] for r in rows} - {None})
        for sign, at in [("<=", 0), ("=", len(values) // 2), (">=", -1)] if values else []:
            value, holds = values[at], OPERATORS[sign]
            typed = pa.scalar(value, dataset.schema.field(name).type)
            check(f"{name} {sign} {value}", [r for r in rows if r[name] is not None and holds(r[name], value)],
                  deltalake=lambda: dataset.to_table(filter=holds(pc.field(name), typed)).to_pylist(),
                  polars=lambda: frame.filter(holds(pl.col(name), pl.lit(value, frame.collect_schema()[name]))).collect().to_dicts())
    return problems


def files(request):
    """Returns the files that deltalake would open for ids from a value on."""
    dataset = DeltaTable(request["location"], storage_options=request["options"]).to_pyarrow_dataset()
    return [f.path for f in dataset.get_fragments(pc.field("id") >= request["from"])]


def first(request):
    """Returns the first entry, if the log still has it."""
    table = DeltaTable(request["location"], storage_options=request["options"])
    return ["version 0"] if len(table.history()) > table.version() else []


def write(request):
    """Returns why each way of writing was refused."""
    location, refusals = request["location"], []
    rows = DeltaTable(location).to_pyarrow_table()
    for attempt in (lambda: write_deltalake(location, rows, mode="append"), lambda: DeltaTable(location).delete()):
        try:
            attempt()
        except Exception as error:
            refusals.append(str(error))
    return refusals


for line in io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8"):
    request = json.loads(line)
    try:
        answer = {"compare": compare, "files": files, "first": first, "write": write}[request["do"]](request)
    except Exception as error:
        answer = [repr(error)]
    print(json.dumps(answer), flush=True)
