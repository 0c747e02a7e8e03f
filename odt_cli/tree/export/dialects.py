"""What differs between databases beyond the quoting, which sqlglot knows. Light to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """Each text is SQL, in which {} stands for a column or a literal."""

    as_text: str = "CAST({} AS VARCHAR)"
    as_number: str = "{}"
    as_timestamp: str = "CAST({} AS TIMESTAMP)"
    as_instant: str = "CAST({} AS TIMESTAMP WITH TIME ZONE)"  # for moments that had a time zone
    as_time: str = "CAST({} AS TIME)"
    moment_keyword: str = ""  # before a moment's text, where a cast would go by the session's settings
    is_nan: str | None = None  # None where no column can hold NaN
    tick: int = 1_000  # the nanoseconds that its moments are counted in
    has_booleans: bool = True
    has_national_text: bool = False  # a literal beyond ASCII needs an N before it
    has_backticks: bool = False  # for names, although sqlglot would use double quotes


_EQUALS_NAN = "CAST({} AS DOUBLE PRECISION) = CAST('NaN' AS DOUBLE PRECISION)"
_POSTGRES = Dialect(as_text="CAST({} AS TEXT)", is_nan=_EQUALS_NAN)
_SPARK = Dialect(
    as_text="CAST({} AS STRING)", as_instant="CAST({} AS TIMESTAMP)", as_time="{}", is_nan="ISNAN({})"
)
_TRINO = Dialect(
    as_timestamp="CAST({} AS TIMESTAMP(6))",
    as_instant="CAST({} AS TIMESTAMP(6) WITH TIME ZONE)",
    as_time="CAST({} AS TIME(6))",
    is_nan="IS_NAN({})",
)
_SQLITE_MOMENT = "STRFTIME('%Y-%m-%d %H:%M:%f', {})"

# A moment is left as text, which the database reads as the column's type. SQLite would cast it to its year.
STANDARD = Dialect(as_text="CAST({} AS VARCHAR(4000))", as_timestamp="{}", as_instant="{}", as_time="{}")

DIALECTS = {
    "athena": _TRINO,
    "bigquery": Dialect(
        as_text="CAST({} AS STRING)",
        as_timestamp="CAST({} AS DATETIME)",
        as_instant="CAST({} AS TIMESTAMP)",
        is_nan="IS_NAN({})",
    ),
    "clickhouse": Dialect(
        as_text="toString({})",
        as_timestamp="toDateTime64({}, 6)",
        as_instant="parseDateTime64BestEffort(toString({}), 6)",
        as_time="{}",
        is_nan="isNaN({})",
    ),
    "databricks": _SPARK,
    "duckdb": Dialect(is_nan="ISNAN({})"),
    "mysql": Dialect(
        as_text="CAST({} AS CHAR)",
        as_timestamp="CAST({} AS DATETIME(6))",
        as_instant="CAST({} AS DATETIME(6))",
        as_time="CAST({} AS TIME(6))",
    ),
    "oracle": Dialect(
        as_text="CAST({} AS VARCHAR2(4000))",
        as_timestamp="{}",
        as_instant="{}",
        as_time="{}",
        moment_keyword="TIMESTAMP ",
        is_nan="{} IS NAN",
        has_booleans=False,
    ),
    "postgres": _POSTGRES,
    "presto": Dialect(is_nan="IS_NAN({})", tick=1_000_000),
    "redshift": Dialect(as_text="CAST({} AS VARCHAR(MAX))", is_nan=_EQUALS_NAN),
    "snowflake": Dialect(is_nan=_EQUALS_NAN, tick=1),
    "spark": _SPARK,
    "sqlite": Dialect(
        as_text="CAST({} AS TEXT)",
        # Any column may hold text, as after `.import`. Here a numeral counts as its number, and a word as NULL.
        as_number="IIF(CAST({} AS NUMERIC) = {}, CAST({} AS NUMERIC), NULL)",
        as_timestamp=_SQLITE_MOMENT,
        as_instant=_SQLITE_MOMENT,
        as_time="STRFTIME('%H:%M:%f', {})",
        tick=1_000_000,
        has_backticks=True,  # in double quotes, the name of a column that is absent would be taken for text
    ),
    "trino": _TRINO,
    "tsql": Dialect(
        as_text="CAST({} AS NVARCHAR(MAX))",
        as_timestamp="CAST({} AS DATETIME2)",
        as_instant="CAST({} AS DATETIMEOFFSET)",
        tick=100,
        has_booleans=False,
        has_national_text=True,
    ),
}
