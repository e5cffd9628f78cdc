"""The shorter ways for rows that come in time give the rows and the refusals of the general way."""

import os
import random
from itertools import pairwise

import pyarrow as pa
import pytest
from history_model import BATCH, CITIES
from rowstamp import DataError, keys
from rowstamp._loads.history import newest, timely

SEEDS = 80 * int(os.environ.get("SEEDS", 1))
PEOPLE = [None, "ada", "bo"]
COLUMNS = dict.fromkeys(["key", "valid_from", "valid_to", "other"], pa.int64())
COLUMNS |= {"who": pa.string(), "city": pa.string()}


def stored_table(chance, open_end):
    """Now and then a version is empty, ends before it starts, overlaps or shares its key."""
    rows, (faults, shared) = [], chance.choice([(0, 0), (0, 0), (0.2, 0), (0, 0.2), (0.2, 0.2)])
    for who in PEOPLE:
        starts = [*sorted(chance.sample(range(0, 20, 2), chance.randrange(4))), None]
        for start, following in pairwise(starts):
            end = following if chance.random() < 0.7 else start + 2
            if chance.random() < faults:
                end = chance.choice([start, start - 1, start + 5, None])
            row = {"who": who, "city": chance.choice(CITIES), "other": start, "valid_from": start}
            row |= {"valid_to": open_end if end is None else end, "now": end is None}
            row |= {"last_seen": chance.choice([start, start + 1, None])}
            rows.append(row | {"key": len(rows) + (chance.random() >= shared)})
    more = [{}, {"last_seen": pa.int64()}, {"now": pa.bool_()}]
    return pa.Table.from_pylist(rows, pa.schema(COLUMNS | chance.choice(more)))


def batch(chance, complete):
    days = range(first := chance.choice([5, 20, 20, 20, 95]), first + (1 if complete else 12))
    rows = [
        {"who": who, "city": chance.choice(CITIES)}
        | {"day": chance.choice(days), "gone": chance.random() < 0.2}
        for who in chance.sample([*PEOPLE, "cy"] * chance.choice([1, 1, 3]), chance.randint(1, 4))
    ]
    return pa.Table.from_pylist(rows, BATCH).drop_columns(["email", "lsn", *["gone"] * complete])


def outcome(seed, sequence, complete):
    chance = random.Random(seed)
    open_end = chance.choice([None, 95, 99])
    stored = stored_table(chance, open_end)
    options = {"at": "day", "deleted": None if complete else "gone", "track": "city"}
    options |= {"complete": complete, "open_end": open_end}
    options |= {"last_seen": not complete and chance.random() < 0.7}
    options |= {"current": "now" if "now" in stored.column_names else None}
    try:
        found = keys.scd2(
            batch(chance, complete), "who", sequence=sequence, existing=stored, **options
        )
    except DataError:
        return "refused"
    # A new key is above the stored ones, and differs from load to load.
    new = max(stored["key"].to_pylist(), default=0) + 1
    return sorted(repr(row | {"key": min(row["key"], new)}) for row in found.to_pylist())


@pytest.mark.parametrize("way", [timely, newest], ids=["feeds", "extracts"])
def test_both_ways_agree_on_sound_and_faulty_tables(sequence, monkeypatch, way):
    def outcomes():
        return [outcome(seed, sequence, way is newest) for seed in range(SEEDS)]

    taken, changes = [], way.changes
    monkeypatch.setattr(way, "changes", lambda *given: taken.append(1) or changes(*given))
    shorter = outcomes()
    assert len(taken) > SEEDS / 5
    monkeypatch.setattr(way, "applies", lambda *_: False)
    assert shorter == outcomes()
    assert SEEDS / 10 < shorter.count("refused") < SEEDS / 2
