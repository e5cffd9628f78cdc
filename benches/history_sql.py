"""The tables of the `scd2` benchmarks, and the hand-written SQL that each load is timed beside."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# With `city`, these are the tracked columns of an ordinary dimension.
ORDINARY = {
    "name": "'The name of ' || code",
    "street": "right(code, 3) || ' Main Street, ' || city",
    "country": "right(city, 2)",
    "segment": "length(code) + length(city)",
    "credit": "CAST(length(city) * 250.5 AS DECIMAL(12, 2))",
}
# A second peer, where the first gives a wrong result for input that a load must refuse.
CHECKED = "SQL that checks"


@dataclass(frozen=True)
class Case:
    """`digest` has the result's columns that both sides must agree on, beside the tracked ones."""

    batch: str
    stored: str
    peers: Mapping[str, str]
    digest: str = "valid_from, valid_to, last_seen, diff, sightings"
    options: Mapping[str, Any] = field(default_factory=dict)


class Histories:
    """A fifth of the staged rows are new, a tenth repeat a business key, and a twentieth are late.
    Each stored business key has two versions, and each of those was seen twice."""

    def __init__(self, words: Mapping[str, str], more: Mapping[str, str]) -> None:
        self.words, self.tracked = words, ["city", *more]
        self.more = "".join(f", {text} AS {name}" for name, text in more.items())
        self.values = ", ".join(self.tracked)
        self.hashed = f"hash_diff({', '.join(f'{one!r}, {one}' for one in self.tracked)})"
        self.differs = " OR ".join(f"h.{one} IS DISTINCT FROM e.{one}" for one in self.tracked)

    def _listed(self, tie: str) -> str:
        entries = (
            f"named_struct('seen_at', {time}, 'state', 0 * key{tie})"
            for time in ("valid_from", "last_seen")
        )
        return f"""
            SELECT *, IF(key < 0, sightings, NULL) AS extracts FROM (
                SELECT *, {self.words["list"]}({", ".join(entries)}) AS sightings
                FROM versions) v"""

    def tables(self) -> dict[str, str]:
        """They read `history` and `staged`, which have one tracked column."""
        return {
            "versions": f"""
                SELECT code, {self.values}, key, valid_from, valid_to, last_seen,
                       {self.hashed} AS diff FROM (SELECT * {self.more} FROM history) h""",
            "batch": f"SELECT * {self.more} FROM staged",
            "recorded": self._listed(""),
            "feed": "SELECT *, right(code, 2) = '35' AS gone FROM batch",
            "tied": self._listed(", 'tie1', 0 * key"),
            "tied_feed": f"""
                SELECT code, {self.values}, gone, least(seen, 30) AS seen, seen AS lsn FROM feed""",
            "mailed": "SELECT *, code || '@old' AS email FROM recorded",
            "mailed_feed": "SELECT *, code || IF(seen % 4 = 1, '@new', '@old') AS email FROM feed",
            "snapshot": f"""
                SELECT code, {self.values}, key, valid_from AS since,
                       coalesce(valid_to, 99) AS till, valid_to IS NULL AS is_current
                FROM versions""",
            "timely": "SELECT * FROM batch WHERE seen >= 30",
            "extract": f"""
                SELECT * {self.more} FROM (
                    SELECT code, IF(key % 50 = 1, 'moved', city) AS city FROM history
                    WHERE valid_to IS NULL AND key % 100 <> 0) e""",
        }

    def cases(self) -> dict[str, Case]:
        sql, feed = "hand-written SQL", {"at": "seen", "deleted": "gone"}
        times = "valid_from, valid_to, last_seen, diff"
        undeleted = "(SELECT *, FALSE AS gone FROM batch)"
        taken_over = {"columns": {"valid_from": "since", "valid_to": "till"}, "open_end": 99}
        taken_over |= {"current": "is_current", "last_seen": False, "at": "seen"}
        return {
            "scd2": Case(
                "batch",
                "recorded",
                {sql: self._feed(undeleted, "recorded")},
                options={"at": "seen"},
            ),
            "scd2 without lists": Case(
                "batch", "versions", {sql: self._plain()}, times, {"at": "seen"}
            ),
            "scd2 deleted": Case(
                "feed", "recorded", {sql: self._feed("feed", "recorded")}, options=feed
            ),
            "scd2 with ties": Case(
                "tied_feed",
                "tied",
                {sql: self._feed("tied_feed", "tied", ties=True)},
                options=feed | {"at": ["seen", "lsn"]},
            ),
            "scd2 overwrite": Case(
                "mailed_feed",
                "mailed",
                {sql: self._feed("mailed_feed", "mailed", email=True)},
                f"{times}, sightings, email",
                feed | {"overwrite": "email"},
            ),
            "scd2 taken over": Case(
                "timely",
                "snapshot",
                {sql: self._in_order(), CHECKED: self._in_order(is_checked=True)},
                "since, till, is_current",
                taken_over,
            ),
            "scd2 complete": Case(
                "extract",
                "recorded",
                {
                    "SQL with three joins": self._three_joins(),
                    "SQL with one": self._one_join(),
                    CHECKED: self._checked_extract(),
                },
                times,
                {"at": 50, "complete": True},
            ),
        }

    def _plain(self) -> str:
        return f"""
        WITH stored AS (
            SELECT h.* FROM versions h SEMI JOIN batch s ON h.code IS NOT DISTINCT FROM s.code
        ), events AS (
            SELECT code, {self.values}, key, valid_from AS t, valid_to, last_seen, diff FROM stored
            UNION ALL SELECT code, {self.values}, NULL, last_seen, NULL, NULL, diff FROM stored
            WHERE last_seen > valid_from
            UNION ALL SELECT code, {self.values}, NULL, seen, NULL, NULL, {self.hashed} FROM batch
        ), compared AS (
            SELECT *, lag(diff) OVER w AS diff_before, lag(t) OVER w AS t_before,
                   max(t) OVER (PARTITION BY code) AS t_last
            FROM events WINDOW w AS (PARTITION BY code ORDER BY t, key NULLS LAST)
        ), made AS (
            SELECT *, lead(t) OVER w AS ended, coalesce(lead(t_before) OVER w, t_last) AS seen
            FROM compared WHERE key IS NOT NULL OR diff IS DISTINCT FROM diff_before
            WINDOW w AS (PARTITION BY code ORDER BY t)
        )
        SELECT code, {self.values}, {_keyed("versions", "t")}, t AS valid_from, ended AS valid_to,
               seen AS last_seen, diff
        FROM made WHERE key IS NULL OR ended IS DISTINCT FROM valid_to OR seen <> last_seen"""

    def _unless(self, *faults: str) -> str:
        """A condition that fails the query if one of these gives a row."""
        found = " UNION ALL ".join(f"SELECT 1 FROM ({one}) f" for one in faults)
        return self._failing(f"(SELECT count(*) FROM ({found}) faults) > 0")

    def _failing(self, fault: str) -> str:
        return f"IF({fault}, {self.words['fail']}('refused'), TRUE)"

    def _in_order(self, is_checked: bool = False) -> str:
        """The checks are for a row that has no time, is late or ties with another, and for versions
        that overlap or share a key."""
        met = "snapshot h SEMI JOIN timely s ON h.code IS NOT DISTINCT FROM s.code"
        fits = self._failing(
            "t IS NULL OR t >= 99 OR (diff <> diff_before AND (t = t_before OR key IS NOT NULL))"
        )
        is_sound = self._unless(
            f"""SELECT 1 FROM (
                SELECT till, lead(since) OVER (PARTITION BY code ORDER BY since) AS next_since
                FROM {met}) spans WHERE next_since < till""",
            _used_twice("snapshot", f"SELECT key FROM {met} WHERE is_current"),
        )
        return f"""
        WITH events AS (
            SELECT h.code, {self.values}, key, since AS t, {self.hashed} AS diff FROM snapshot h
            SEMI JOIN timely s ON h.code IS NOT DISTINCT FROM s.code WHERE is_current
            UNION ALL SELECT code, {self.values}, NULL, seen, {self.hashed} FROM timely
        ), compared AS (
            SELECT *, lag(diff) OVER w AS diff_before {", lag(t) OVER w AS t_before" * is_checked}
            FROM events WINDOW w AS (PARTITION BY code ORDER BY t)
        ), made AS (
            SELECT *, lead(t) OVER (PARTITION BY code ORDER BY t) AS ended
            FROM compared WHERE diff IS DISTINCT FROM diff_before {f"AND {fits}" * is_checked}
        )
        SELECT code, {self.values}, {_keyed("snapshot", "t")}, t AS since,
               coalesce(ended, 99) AS till, ended IS NULL AS is_current
        FROM made WHERE (key IS NULL OR ended IS NOT NULL) {f"AND {is_sound}" * is_checked}"""

    def _feed(self, feed: str, stored: str, ties: bool = False, email: bool = False) -> str:
        values, lsn = self.values + ", email" * email, ", lsn" * ties
        firsts = ", ".join(f"min_by({one}, t) AS {one}" for one in self.tracked)
        entry = "'seen_at', t, 'state', IF(diff IS NULL, 2, 0)" + ", 'tie1', lsn" * ties
        latest = """LEFT JOIN (
            SELECT code, max_by(email, t) AS email FROM events WHERE diff IS NOT NULL GROUP BY code
        ) l USING (code)"""
        return f"""
        WITH stored AS (
            SELECT h.* FROM {stored} h SEMI JOIN {feed} s ON h.code IS NOT DISTINCT FROM s.code
        ), events AS (
            SELECT code, {values}, IF(e.seen_at = valid_from, key, NULL) AS key, e.seen_at AS t,
                   valid_to, IF(e.state = 2, NULL, diff) AS diff, 0 AS fresh
                   {", e.tie1 AS lsn" * ties}
            FROM (SELECT *, {self.words["explode"]}(sightings) AS e FROM stored) x
            UNION ALL SELECT code, {values}, NULL, seen, NULL, IF(gone, NULL, {self.hashed}), 1{lsn}
            FROM {feed}
        ), winners AS (
            SELECT * FROM (
                SELECT *, lead(t) OVER (PARTITION BY code ORDER BY t{lsn}, diff IS NULL, -fresh)
                       AS t_next FROM events
            ) w WHERE t IS DISTINCT FROM t_next
        ), compared AS (
            SELECT *, lag(diff) OVER (PARTITION BY code ORDER BY t) AS diff_before FROM winners
        ), placed AS (
            SELECT *, max(IF(key IS NOT NULL OR coalesce(diff <> diff_before, diff_before IS NULL),
                          t, NULL))
                   OVER (PARTITION BY code ORDER BY t ROWS UNBOUNDED PRECEDING) AS valid_from
            FROM compared
        ), made AS (
            SELECT code, valid_from, {firsts}, max(key) AS key, max(diff) AS diff,
                   IF(count(t_next) = count(*) OR count(diff) < count(*),
                      max(IF(diff IS NULL, t, t_next)), NULL) AS ended,
                   max(IF(diff IS NULL, NULL, t)) AS last_seen, max(valid_to) AS was_to,
                   max(fresh) AS fresh, {self.words["sorted"]}(named_struct({entry}))) AS sightings
                   {", min_by(email, t) AS was_email" * email}
            FROM placed GROUP BY code, valid_from
        )
        SELECT code, {values}, {_keyed(stored, "valid_from")}, valid_from, ended AS valid_to,
               last_seen, diff, sightings
        FROM made {latest * email}
        WHERE key IS NULL OR fresh = 1 OR ended IS DISTINCT FROM was_to
              {"OR email <> was_email" * email}"""

    def _extract(self, ended: str, new: str) -> str:
        """The peers record no time, and take the extract to be the newest."""
        return f"""
        SELECT code, {self.values}, key, valid_from, 50 AS valid_to, last_seen, diff, sightings
        FROM ({ended}) ended UNION ALL
        SELECT code, {self.values}, (SELECT max(key) FROM recorded)
               + row_number() OVER (ORDER BY code), 50, NULL, 50, {self.hashed}, NULL
        FROM ({new}) fresh"""

    def _three_joins(self) -> str:
        """One join each for the inserts, the updates and the deletions, as in a dbt snapshot."""
        current = "(SELECT * FROM recorded WHERE valid_to IS NULL) h"
        ended = f"""
            SELECT h.* FROM {current} JOIN extract e ON h.code = e.code WHERE {self.differs}
            UNION ALL SELECT h.* FROM {current} ANTI JOIN extract e ON h.code = e.code"""
        new = (
            f"SELECT e.* FROM extract e LEFT JOIN {current} ON h.code = e.code WHERE {self.differs}"
        )
        return self._extract(ended, new)

    def _one_join(self, check: str = "") -> str:
        given = ", ".join(f"e.{one} AS new_{one}" for one in ["code", *self.tracked])
        named = ", ".join(f"new_{one} AS {one}" for one in ["code", *self.tracked])
        return f"""
        WITH compared AS (
            SELECT h.*, {given} FROM (SELECT * FROM recorded WHERE valid_to IS NULL) h
            FULL JOIN extract e ON h.code = e.code WHERE {self.differs}
        )""" + self._extract(
            "SELECT * FROM compared WHERE key IS NOT NULL",
            f"SELECT {named} FROM compared WHERE new_code IS NOT NULL {check}",
        )

    def _checked_extract(self) -> str:
        """Refuses an extract that is empty, is not the newest or repeats a changed key, and a
        table with two current rows or a key that is used twice."""
        is_sound = self._unless(
            "SELECT 1 FROM extract HAVING count(*) = 0",
            "SELECT 1 FROM recorded WHERE greatest(valid_from, valid_to, last_seen) >= 50",
            "SELECT 1 FROM extract WHERE code IN (SELECT new_code FROM compared)"
            " GROUP BY code HAVING count(*) > 1",
            "SELECT 1 FROM recorded WHERE valid_to IS NULL GROUP BY code HAVING count(*) > 1",
            _used_twice("recorded", "SELECT key FROM compared"),
        )
        return self._one_join(f"AND {is_sound}")


def _used_twice(stored: str, keys: str) -> str:
    return f"SELECT 1 FROM {stored} WHERE key IN ({keys}) GROUP BY key HAVING count(*) > 1"


def _keyed(stored: str, time: str) -> str:
    numbers = f"row_number() OVER (PARTITION BY key IS NULL ORDER BY {time})"
    return f"coalesce(key, (SELECT max(key) FROM {stored}) + {numbers}) AS key"
