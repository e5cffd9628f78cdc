"""Generated from the catalogue in src/functions by `make generate`. Do not edit."""

from rowstamp.polars._call import ColumnLike, Result, call

__all__ = [
    "field_id",
    "hash_key",
    "hash_key_as",
    "id_base32",
    "id_base64",
    "id_bytes",
    "id_equal",
    "id_from_base32",
    "id_from_base64",
    "id_from_bytes",
    "id_parts",
    "id_prefixed",
    "id_raw_type",
    "id_size",
    "id_type",
    "provided_id",
    "rng_id",
    "unique_id",
]


def unique_id(prefix: str | None = None) -> Result:
    """A 160-bit ID that never repeats: the node, a partition, a leased millisecond and a row.

    Never NULL.

    Args:
        prefix: With `p`, the fields are `p_base`, `p_i0` and `p_i1`.
    """
    return call("unique_id", prefix)


def rng_id(prefix: str | None = None) -> Result:
    """An ID of 128 bits from a cryptographic generator.

    Never NULL.

    Args:
        prefix: With `p`, the fields are `p_base`, `p_i0` and `p_i1`.
    """
    return call("rng_id", prefix)


def field_id(*column: ColumnLike) -> Result:
    """The `hash_key` of the values, as an ID.

    Never NULL: a NULL value is hashed.

    Args:
        column: The business key's values, in order.
    """
    return call("field_id", *column)


def provided_id(*word: ColumnLike) -> Result:
    """An ID made of your own 64-bit words.

    NULL if any word is.

    Args:
        word: From 1 to 4,096 integers.
    """
    return call("provided_id", *word)


def id_base64(*id: ColumnLike) -> Result:
    """An ID as standard padded base64, never line-wrapped: 28 characters for 160 bits.

    NULL if the ID or any of its fields is.

    Args:
        id: An ID struct, or its fields in order: `base, i0, …`.
    """
    return call("id_base64", *id)


def id_base32(*id: ColumnLike) -> Result:
    """An ID in Crockford's base32, which sorts as its bytes do and survives case folding.

    NULL if the ID or any of its fields is.

    Args:
        id: An ID struct, or its fields in order: `base, i0, …`.
    """
    return call("id_base32", *id)


def id_bytes(*id: ColumnLike) -> Result:
    """An ID's fields, big-endian.

    NULL if the ID or any of its fields is.

    Args:
        id: An ID struct, or its fields in order: `base, i0, …`.
    """
    return call("id_bytes", *id)


def id_from_base64(text: ColumnLike, size: int = 2) -> Result:
    """The ID that base64 text stands for.

    NULL for what is no ID of that many words.

    Args:
        text: Surrounding space and missing padding are forgiven.
        size: The ID's 64-bit words.
    """
    return call("id_from_base64", text, size)


def id_from_base32(text: ColumnLike, size: int = 2) -> Result:
    """The ID that Crockford's base32 stands for.

    NULL for what is no ID of that many words.

    Args:
        text: Case, hyphens and surrounding space are ignored; I and L read as 1, O as 0.
        size: The ID's 64-bit words.
    """
    return call("id_from_base32", text, size)


def id_from_bytes(bytes: ColumnLike, size: int = 2) -> Result:
    """The ID that has these bytes.

    NULL for what is no ID of that many words.

    Args:
        bytes: Binary, as `id_bytes` gives it.
        size: The ID's 64-bit words.
    """
    return call("id_from_bytes", bytes, size)


def id_size(text: ColumnLike) -> Result:
    """How many 64-bit words a base64 ID has.

    NULL for what is no ID.

    Args:
        text: An ID in base64.
    """
    return call("id_size", text)


def id_raw_type(id: ColumnLike) -> Result:
    """The same ID with no prefix on its fields, so that it can be compared and joined.

    NULL if the ID is.

    Args:
        id: An ID struct, with any prefix.
    """
    return call("id_raw_type", id)


def id_prefixed(id: ColumnLike, prefix: str) -> Result:
    """The same ID with another prefix on its fields.

    NULL if the ID is.

    Args:
        id: An ID struct, with any prefix.
        prefix: With `p`, the fields are `p_base`, `p_i0`, …
    """
    return call("id_prefixed", id, prefix)


def id_type(id: ColumnLike) -> Result:
    """An ID's type: `unique`, `field`, `random`, `provided`, `quality` or `quality_unique`.
    Leading bits that name no type are an error.

    NULL if the ID is.

    Args:
        id: An ID struct, with any prefix.
    """
    return call("id_type", id)


def id_equal(a: ColumnLike, b: ColumnLike) -> Result:
    """Whether two IDs are the same, whatever their prefixes.

    NULL if either ID is.

    Args:
        a: An ID.
        b: Another, of any size.
    """
    return call("id_equal", a, b)


def id_parts(id: ColumnLike) -> Result:
    """An ID's type and, for a unique ID, who wrote it and when. Leading bits that name no type
    are an error.

    NULL if the ID is. A field is NULL where the type has none.

    Args:
        id: An ID struct, with any prefix.
    """
    return call("id_parts", id)


def hash_key(*column: ColumnLike) -> Result:
    """The MD5 of the values' default key bytes, the same on every engine.

    Never NULL: a NULL value is hashed.

    Args:
        column: The business key's values, in order.
    """
    return call("hash_key", *column)


def hash_key_as(profile: str, *column: ColumnLike) -> Result:
    """The key that a profile's rules give.

    Never NULL: a NULL value is hashed.

    Args:
        profile: `name[:option…]`, such as `default:sha256:trim`.
        column: The business key's values, in order.
    """
    return call("hash_key_as", profile, *column)
