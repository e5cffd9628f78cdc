"""Keeps the history of a dimension.

`layout` reads the call, and `stored` finds the rows that the batch may change. `events` and
`extracts` say all that is known of each business key, `timeline` makes versions of that, and
`changes` compares them with the stored ones. `unlisted` guards a table that lacks the lists, and
`timely` is a shorter way for most of such a table's keys.
"""
