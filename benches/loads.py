"""Loads of a million staged rows against ten million, beside hand-written SQL.

Both sides store their result, and must give the same rows. The SQL checks nothing unless its name
says so, and takes new keys from the table's maximum. `LOADS=duckdb:10` runs one engine, at ten
times the size. `LOADS=growth` shows how time and memory grow with the rows, and
`LOADS=duckdb:1:scd2` runs only the loads whose names match that pattern.
"""

from __future__ import annotations

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import rowstamp
from harness import Work, clock, compare
from history_sql import CHECKED, ORDINARY, Case, Histories
from rowstamp import keys, vault

STAGED, ROUNDS = 1_000_000, int(os.environ.get("ROUNDS", "3"))
PEER = "hand-written SQL"

# A fifth of the staged rows are new, a tenth repeat a business key, and a twentieth are late.
TABLES = {
    "dimension": "SELECT 'customer-' || id AS code, id + 1 AS key FROM {stored}",
    "history": """
        SELECT *, hash_diff('city', city) AS diff FROM (
            SELECT 'customer-' || (id % {half}) AS code, 'city-' || (id % 977) AS city,
                   id + 1 AS key, CAST(IF(id < {half}, 10, 20) AS BIGINT) AS valid_from,
                   CAST(IF(id < {half}, 20, NULL) AS BIGINT) AS valid_to,
                   CAST(IF(id < {half}, 12, 22) AS BIGINT) AS last_seen FROM {stored}) s""",
    "staged": """
        SELECT IF(n % 5 = 1, 'new-', 'customer-') || n * 5 AS code,
               'city-' || IF(id % 3 = 0, id, (n * 5 + {half}) % 977) AS city,
               CAST(IF(id % 20 = 3, 21, 30 + id % 10) AS BIGINT) AS seen
        FROM (SELECT id, IF(id % 10 = 9, id - 1, id) AS n FROM {staged}) s""",
    "hub": "SELECT hash_key(code) AS hk, code FROM dimension",
    "satellite": """
        SELECT hash_key(code) AS hk, diff, city, valid_from AS seen, key AS lsn FROM history""",
    "hashed": """
        SELECT hash_key(code) AS hk, hash_diff('city', city) AS diff, city, seen, seen AS lsn
        FROM staged""",
}

ASSIGN = """
    WITH known AS (
        SELECT s.code, d.key FROM (SELECT DISTINCT code FROM staged) s
        LEFT JOIN dimension d ON s.code IS NOT DISTINCT FROM d.code
    ), keyed AS (
        SELECT * FROM known WHERE key IS NOT NULL UNION ALL
        SELECT code, (SELECT max(key) FROM dimension) + row_number() OVER (ORDER BY code)
        FROM known WHERE key IS NULL
    )
    SELECT s.*, k.key FROM staged s JOIN keyed k ON s.code IS NOT DISTINCT FROM k.code"""
SAME = "s.code IS NOT DISTINCT FROM d.code"
HOLDS = f"{SAME} AND d.valid_from <= s.seen AND (d.valid_to IS NULL OR s.seen < d.valid_to)"
LOOKUP = "SELECT s.*, coalesce(d.key, -1) AS key FROM staged s LEFT JOIN {} d ON {}"
# A subquery fails if it finds several rows, where a join repeats the fact.
ONE_MATCH = "SELECT s.*, coalesce((SELECT key FROM {} d WHERE {}), -1) AS key FROM staged s"
NEW_ROWS = """
    SELECT hk, diff, city, seen, lsn FROM (
        SELECT s.*, row_number() OVER (PARTITION BY s.hk ORDER BY seen) AS place
        FROM hashed s ANTI JOIN hub h ON s.hk IS NOT DISTINCT FROM h.hk
    ) r WHERE place = 1"""
CHANGED_ROWS = """
    SELECT hk, diff, city, seen, lsn FROM (
        SELECT *, lag(diff) OVER (PARTITION BY hk ORDER BY {order}) AS diff_before FROM (
            SELECT *, TRUE AS is_staged FROM hashed UNION ALL
            SELECT t.hk, t.diff, NULL, t.seen, t.lsn, FALSE FROM satellite t
            SEMI JOIN hashed s ON t.hk IS NOT DISTINCT FROM s.hk
        ) e
    ) c WHERE is_staged AND diff IS DISTINCT FROM diff_before"""
# It fails on a row that has no time, is late, or differs from another of its time.
CHECKED_CHANGES = """
    SELECT hk, diff, city, seen, lsn FROM (
        SELECT *, diff IS DISTINCT FROM lag(diff) OVER w AS differs,
               lag(is_staged) OVER w AS follows,
               seen = lag(seen) OVER w AND lsn = lag(lsn) OVER w AS is_tie FROM (
            SELECT *, TRUE AS is_staged FROM hashed UNION ALL
            SELECT t.hk, t.diff, NULL, t.seen, t.lsn, FALSE FROM satellite t
            SEMI JOIN hashed s ON t.hk IS NOT DISTINCT FROM s.hk
        ) e WINDOW w AS (PARTITION BY hk ORDER BY seen, lsn, is_staged)
    ) c WHERE IF(seen IS NULL OR lsn IS NULL OR IF(is_staged, differs AND is_tie, follows),
                 {fail}('refused'), is_staged AND differs)"""
GROUP_DIFF = """
    SELECT s.hk, city, seen, lsn, g.diff FROM hashed s JOIN (
        SELECT hk, hash_key({sorted}(key_hex(diff)))) AS diff FROM hashed GROUP BY hk
    ) g ON s.hk IS NOT DISTINCT FROM g.hk"""


class DuckDB:
    name = "DuckDB"
    words: ClassVar = {"list": "list_value", "explode": "unnest", "sorted": "list_sort(list"}
    words |= {"fail": "error"}
    timer = clock

    def __init__(self, folder: str) -> None:
        import duckdb

        self.session = duckdb.connect(
            config={"temp_directory": folder, "allow_unsigned_extensions": True}
        )
        rowstamp.duckdb.register_all(self.session)
        self.session.execute("SET enable_progress_bar = false")
        self.session.execute(
            "CREATE MACRO named_struct(a, t, b, k) AS {seen_at: t, state: k}, "
            "(a, t, b, k, c, n) AS {seen_at: t, state: k, tie1: n}"
        )

    def numbers(self, count: int) -> str:
        return f"range({count}) r(id)"

    def store(self, name: str, frame: Any) -> None:
        self.session.execute(f"DROP TABLE IF EXISTS {name}")
        frame.create(name)

    def tidy(self) -> None:
        pinned = "SELECT table_name FROM duckdb_tables() WHERE temporary"
        for (name,) in self.session.sql(pinned).fetchall():
            self.session.execute(f"DROP TABLE {name}")

    def row(self, query: str) -> tuple[Any, ...]:
        return tuple(self.session.sql(query).fetchall()[0])


class Spark:
    name = "Spark"
    words: ClassVar = {"list": "array", "explode": "explode", "sorted": "sort_array(collect_list"}
    words |= {"fail": "raise_error"}
    timer = time.perf_counter

    def __init__(self, folder: str) -> None:
        from spark_jobs import session

        self.session, self.folder = session(), folder
        self.session.conf.set("spark.sql.shuffle.partitions", "8")
        rowstamp.spark.register_all(self.session)

    def numbers(self, count: int) -> str:
        return f"range({count})"

    def store(self, name: str, frame: Any) -> None:
        frame.write.mode("overwrite").parquet(path := f"{self.folder}/{name}")
        self.session.read.schema(frame.schema).parquet(path).createOrReplaceTempView(name)

    def tidy(self) -> None:
        for pinned in self.session.sparkContext._jsc.getPersistentRDDs().values():
            pinned.unpersist(True)
        self.session._jvm.System.gc()

    def row(self, query: str) -> tuple[Any, ...]:
        return tuple(self.session.sql(query).collect()[0])


def race(engine: DuckDB | Spark, rows: int, word: str) -> None:
    sizes = {"staged": engine.numbers(rows), "stored": engine.numbers(10 * rows), "half": 5 * rows}
    for name, query in TABLES.items():
        engine.store(name, engine.session.sql(query.format(**sizes)))
    table = engine.session.table
    is_new = "code LIKE 'new-%'"
    facts = f"hash_key(code, city, seen, IF({is_new}, key > 0, key = -1), IF({is_new}, 0, key))"
    hashed = "hash_key(hk, diff, city, seen)"
    operations: dict[str, tuple[Callable[[], Any], str | dict[str, str], str]] = {
        "assign": (
            lambda: keys.assign(table("staged"), "code", sequence="a", existing=table("dimension")),
            ASSIGN,
            facts,
        ),
        "lookup": (
            lambda: keys.lookup(table("staged"), table("dimension"), "code", default=-1),
            {PEER: LOOKUP.format("dimension", SAME), CHECKED: ONE_MATCH.format("dimension", SAME)},
            facts,
        ),
        "lookup as_of": (
            lambda: keys.lookup(
                table("staged"), table("history"), "code", as_of="seen", default=-1
            ),
            LOOKUP.format("history", HOLDS),
            facts,
        ),
        "new_rows": (
            lambda: vault.new_rows(table("hashed"), table("hub"), "hk", "seen"),
            NEW_ROWS,
            hashed,
        ),
        "changed_rows": (
            lambda: vault.changed_rows(table("hashed"), table("satellite"), "hk", "diff", "seen"),
            CHANGED_ROWS.format(order="seen"),
            hashed,
        ),
        "changed_rows with ties": (
            lambda: vault.changed_rows(
                table("hashed"), table("satellite"), "hk", "diff", ["seen", "lsn"]
            ),
            {
                PEER: CHANGED_ROWS.format(order="seen, lsn"),
                CHECKED: CHECKED_CHANGES.format(**engine.words),
            },
            hashed,
        ),
        "group_diff": (
            lambda: vault.group_diff(table("hashed"), "hk", "diff"),
            GROUP_DIFF.format(**engine.words),
            hashed,
        ),
    }
    for name, (ours, query, digest) in operations.items():
        if re.search(word, name):
            peers = query if isinstance(query, dict) else {PEER: query}
            timed(engine, f"`{name}`", rows, ours, peers, digest)
    for columns, more in (("six columns", ORDINARY), ("one column", {})):
        histories = Histories(engine.words, more)
        cases = {f"`{name}` of {columns}": one for name, one in histories.cases().items()}
        cases = {name: one for name, one in cases.items() if re.search(word, name)}
        for name, query in histories.tables().items() if cases else ():
            engine.store(name, engine.session.sql(query))
        for name, case in cases.items():

            def load(case: Case = case) -> Any:
                batch, stored = table(case.batch), table(case.stored)
                return keys.scd2(batch, "code", sequence="b", existing=stored, **case.options)

            digest = f"code, {histories.values}, least(key, {10 * rows + 1}), {case.digest}"
            timed(engine, name, rows, load, case.peers, f"hash_key({digest})")


def timed(
    engine: DuckDB | Spark,
    name: str,
    rows: int,
    ours: Callable[[], Any],
    queries: Mapping[str, str],
    digest: str,
) -> None:
    summaries: set[tuple[Any, ...]] = set()

    def is_same(_: None) -> bool:
        summaries.add(engine.row(f"SELECT count(*), sum(key_int64({digest}) % 999983) FROM result"))
        engine.tidy()
        return len(summaries) == 1

    def stored(make: Callable[[], Any]) -> Work:
        return Work(lambda: engine.store("result", make()), is_same)

    peers = {peer: stored(partial(engine.session.sql, query)) for peer, query in queries.items()}
    compare(f"{name} on {engine.name}", rows, stored(ours), peers, ROUNDS, engine.timer)


def skewed(engine: str, load: str, rows: int) -> None:
    """Prints one load's CPU seconds and peak memory. Half of its rows are of one business key."""
    import pyarrow as pa

    def frame(start: int, **more: Any) -> Any:
        times = range(start, start + 2 * rows, 2)
        columns = {"code": [n * (n % 2) for n in range(rows)], "city": times, "at": times}
        table = pa.table(columns | more)
        return session.from_arrow(table) if session else table

    session = None
    if engine == "DuckDB":
        session = rowstamp.duckdb.connect()
        session.execute("SET enable_progress_bar = false")
    elif engine == "DataFusion":
        from datafusion import SessionContext

        session = SessionContext()
    ends = [None if n % 2 or n + 2 >= rows else 2 * n + 4 for n in range(rows)]
    history = frame(
        0,
        key=range(rows),
        valid_from=range(0, 2 * rows, 2),
        valid_to=ends,
        last_seen=range(0, 2 * rows, 2),
    )
    late, later = frame(1), frame(2 * rows)
    loads = {
        "scd2": lambda: keys.scd2(late, "code", at="at", sequence="e", existing=history),
        "lookup as_of": lambda: keys.lookup(late, history, "code", as_of="at"),
        "changed_rows": lambda: vault.changed_rows(later, history, "code", "city", "at"),
        "new_rows": lambda: vault.new_rows(later, history, "code"),
    }
    start = time.process_time()
    pa.table(loads[load]())
    print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def growth(rows: int) -> None:
    print("| Load, on skewed keys | CPU time for ten times the rows | Peak memory |\n|---|--:|--:|")
    for engine in ("Arrow", "DuckDB", "DataFusion"):
        for load in ("scd2", "lookup as_of", "changed_rows", "new_rows"):
            script = f"import loads, sys; loads.skewed({engine!r}, {load!r}, int(sys.argv[1]))"
            small, large = (
                subprocess.check_output(
                    [sys.executable, "-c", script, str(count)], cwd=os.path.dirname(__file__)
                ).split()
                for count in (rows // 10, rows)
            )
            ratios = (f"{float(b) / float(a):.1f}×" for a, b in zip(small, large, strict=True))
            print(f"| `{load}` on {engine} | {' | '.join(ratios)} |", flush=True)


def run() -> None:
    chosen, scale, word = [*os.environ.get("LOADS", "").split(":"), "", ""][:3]
    rows = int(STAGED * float(scale or 1))
    for kind in (DuckDB, Spark):
        if chosen in ("", kind.name.lower()):
            with tempfile.TemporaryDirectory() as folder:
                race(kind(folder), rows, word)
    if chosen in ("", "growth"):
        growth(rows)
