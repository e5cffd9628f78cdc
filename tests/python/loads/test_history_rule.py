"""Random feeds and extracts, in any order, give on every engine the history that the rule gives."""

import os

import pytest
from history_model import Dimension, cities_in, expected, source, table

# Whether there are ties, whether an email is overwritten, and the counts of feeds and extracts.
SOURCES = {
    "feed": (False, False, 4, 0),
    "extracts": (False, False, 0, 5),
    "both": (False, True, 3, 3),
    "ties": (True, False, 4, 0),
    "everything": (True, True, 3, 3),
}


def test_every_engine_follows_the_rule_with_all_options_at_once(kind, sequence):
    feeds, reruns = (1, 0) if kind.spark else (2, 1)
    follow(kind, sequence, (True, True, feeds, 1), reruns)


@pytest.mark.parametrize("name", SOURCES)
def test_the_history_follows_the_rule_and_a_rerun_changes_nothing(quick_kind, sequence, name):
    follow(quick_kind, sequence, SOURCES[name], reruns=3)


def test_extracts_that_come_day_by_day_hold_for_the_late_rows_after_them(kind, sequence):
    for seed in range(int(os.environ.get("SEEDS", 1))):
        everyone, batches = source(f"{kind.name}{seed}", 150, 1, 2 if kind.spark else 4, False)
        batches.sort(key=lambda batch: (not batch.complete, batch.rows[0].day))
        dimension = Dimension(kind, sequence)
        for count, (rows, complete) in enumerate(batches, 1):
            if complete:
                extract = table(rows, "lsn", "email", "day", "gone")
                dimension.load(extract, at=rows[0].day, complete=True)
            else:
                dimension.load(table(rows, "lsn", "email"), deleted="gone")
            assert cities_in(dimension.rows) == expected(everyone, batches[:count])[0]


def follow(kind, sequence, settings, reruns):
    """`SEEDS=50` makes it a longer search."""
    ties, overwrites, feeds, extracts = settings
    options = {"at": ["day", "lsn"] if ties else "day", "deleted": "gone"}
    options |= {"overwrite": "email"} if overwrites else {}
    unused = ["lsn"] * (not ties) + ["email"] * (not overwrites)
    for seed in range(int(os.environ.get("SEEDS", 1))):
        everyone, batches = source(f"{kind.name}{seed}", 150, feeds, extracts, ties)
        if extracts == 1:
            # So that the feed's rows are late for it.
            batches.sort(key=lambda batch: not batch.complete)
        dimension = Dimension(kind, sequence, **options)
        for count, (rows, complete) in enumerate(batches, 1):
            dimension.load(table(rows + rows[::7], *unused), complete=complete)
            cities, emails = expected(everyone, batches[:count])
            assert cities_in(dimension.rows) == cities
            if overwrites:
                assert [row for row in dimension.rows if row["email"] != emails[row["who"]]] == []
        for rows, complete in batches[:reruns]:
            assert dimension.load(table(rows, *unused), complete=complete) == []
