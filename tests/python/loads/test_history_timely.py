"""The shorter way for a table without lists gives the rows and the refusals of the general way."""

import random
from itertools import pairwise

import pyarrow as pa
from history_model import BATCH, CITIES
from rowstamp import DataError, keys
from rowstamp._loads.history import timely

PEOPLE = [None, "ada", "bo"]
COLUMNS = dict.fromkeys(["key", "valid_from", "valid_to", "other"], pa.int64())
COLUMNS |= {"who": pa.string(), "city": pa.string()}


def stored_table(chance, open_end):
    """Now and then a version is empty, ends before it starts, overlaps or shares its key."""
    rows, (faults, shared) = [], chance.choice([(0, 0), (0, 0), (0.2, 0), (0, 0.2)])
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
    days = range(first := chance.choice([5, 20, 20]), first + (1 if complete else 12))
    rows = [
        {"who": chance.choice([*PEOPLE, "cy"]), "city": chance.choice(CITIES)}
        | {"day": chance.choice(days), "gone": chance.random() < 0.2}
        for _ in range(chance.randint(1, 6))
    ]
    return pa.Table.from_pylist(rows, BATCH).drop_columns(["email", "lsn"])


def outcome(seed, sequence):
    chance = random.Random(seed)
    open_end, complete = chance.choice([None, 99]), chance.random() < 0.25
    stored = stored_table(chance, open_end)
    options = {"at": "day", "deleted": "gone", "track": "city", "open_end": open_end}
    options |= {"complete": complete, "last_seen": not complete and chance.random() < 0.7}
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


def test_both_ways_agree_on_sound_and_faulty_tables(sequence, monkeypatch):
    shorter = [outcome(seed, sequence) for seed in range(80)]
    monkeypatch.setattr(timely, "applies", lambda _: False)
    assert shorter == [outcome(seed, sequence) for seed in range(80)]
    assert 5 < shorter.count("refused") < 40
