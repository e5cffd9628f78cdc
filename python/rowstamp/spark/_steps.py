"""The steps of a load or an audit, on a Spark frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, timezone
from typing import Any, Literal

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import ArrayType, MapType, StructField, StructType, TimestampType

from rowstamp._engine.expressions import SQL
from rowstamp._engine.frame import Frame
from rowstamp._engine.steps import Join, SqlTable, Table
from rowstamp.errors import ArgumentError
from rowstamp.spark._frame import OwnFrame
from rowstamp.spark._pin import has_checkpoint_folder, numbered, pin
from rowstamp.spark._session import driver_of


class SparkTable(SqlTable):
    FRAME = OwnFrame
    QUOTE = "`"
    REREADS_FACTS = True
    SPELLINGS = SQL | {"day_number": "unix_date({})", "list_value_length": "array_size({})"}
    EXPLODE = "explode({})"
    SORTED = "sort_array(collect_list({}))"

    @classmethod
    def open(
        cls, frame: Frame, used: Mapping[str, str], carried: Mapping[str, str], side: int | None
    ) -> Table:
        if frame.data.isStreaming:
            raise ArgumentError("this takes no stream; call it inside foreachBatch")
        columns = {**carried, **used}
        return cls(frame.data.select(*map(frame.column, columns.values())).toDF(*columns))

    def close(
        self,
        sides: Sequence[Frame],
        carried: Mapping[str, str],
        made: Mapping[str, str],
        kinds: Mapping[str, pa.DataType] | None = None,
    ) -> Any:
        names = made if kinds is not None else {**carried, **made}
        return self.data.select(*names).toDF(*names.values())

    def _select(self, texts: Sequence[str]) -> Any:
        return self.data.selectExpr(*texts)

    def _join(self, other: Any, condition: str, how: Join) -> Any:
        return self.data.join(other, F.expr(condition), how)

    def _group(self, by: Sequence[str], texts: Sequence[str]) -> Any:
        return self.data.groupBy(*by).agg(*map(F.expr, texts))

    def union(self, other: Table) -> Table:
        both = self.data.unionByName(other.data, allowMissingColumns=True)
        return self._like(both, dict.fromkeys(self.names + other.names))

    def cast(self, types: Mapping[str, Any]) -> Table:
        def native(kind: Any) -> Any:
            is_arrow = isinstance(kind, pa.DataType)
            return from_arrow_type(kind, prefer_timestamp_ntz=True) if is_arrow else kind

        spelt = {name: native(kind) for name, kind in types.items()}
        casts = {name: F.col(name).cast(_nullable(kind)) for name, kind in spelt.items()}
        return self._like(self.data.withColumns(casts), self.names) if casts else self

    def fill(self, name: str, value: pa.Scalar) -> Table:
        plain = value.as_py()
        # PySpark would read a time by this process's zone.
        plain = plain.isoformat() if isinstance(plain, date) else plain
        given = F.lit(bytearray(plain) if isinstance(plain, bytes) else plain)
        typed = given.cast(self.data.schema[name].dataType)
        return self._like(self.data.withColumn(name, F.coalesce(name, typed)), self.names)

    def pin(self) -> Table:
        return self._like(self.frame.pinned(), self.names)

    def marked(self, name: str) -> Table:
        rows, position = pin(self.data, has_checkpoint_folder(self.data))
        return self._like(rows.withColumnRenamed(position, name), [*self.names, name])

    def numbered(self, name: str) -> tuple[Table, int]:
        rows, count = numbered(self.data, name, has_checkpoint_folder(self.data))
        return SparkTable(rows), count

    def matching(self, pinned: Table, name: str, how: Literal["inner", "semi"]) -> Table:
        """Spark would shuffle every row. A broadcast bitmap of 2^24 bits first drops most of those
        that cannot match."""
        word, bit = f"shiftright({name}, 6) & {2**18 - 1}", f"shiftleft(1L, int({name} & 63))"
        words = pinned.data.groupBy(F.expr(word).alias("word"))
        bitmap = F.broadcast(words.agg(F.expr(f"bit_or({bit}) AS bits")))
        kept = self.data.join(bitmap, F.expr(f"({word}) = word AND ({bit} & bits) != 0"), "semi")
        # Unless they are shuffled, the rows that are fetched keep all of the table's partitions.
        kept = kept.hint("merge") if how == "inner" else kept
        return self._like(kept, self.names).join(pinned, [name], how)

    def gathered(self) -> Table:
        return self._like(self.data.hint("rebalance"), self.names)

    def store(self, given: str | None) -> str | None:
        return driver_of(self.data.sparkSession).store() if given is None else given

    def rows(self, limit: int | None = None) -> list[dict[str, Any]]:
        found = self.data.collect() if limit is None else self.data.take(limit)
        rows = [row.asDict(recursive=True) for row in found]
        # PySpark gives an instant as this process's clock shows it, with no zone.
        for field in self.data.schema:
            for row in rows if isinstance(field.dataType, TimestampType) else ():
                row[field.name] = row[field.name] and row[field.name].astimezone(timezone.utc)
        return rows


def _nullable(kind: Any) -> Any:
    """Spark refuses a cast to a type that allows NULL in fewer places."""
    if isinstance(kind, ArrayType):
        return ArrayType(_nullable(kind.elementType))
    if isinstance(kind, MapType):
        return MapType(_nullable(kind.keyType), _nullable(kind.valueType))
    if isinstance(kind, StructType):
        return StructType([StructField(one.name, _nullable(one.dataType)) for one in kind.fields])
    return kind
