"""Tables of text, read as people really save them and written so that spreadsheets keep text as text."""

from gazecast.tables.reading import (
    Header,
    NoHeader,
    find_header,
    first_lines,
    open_text,
    plain_name,
    read_columns,
    read_json,
    read_rows,
    read_table,
)
from gazecast.tables.table import Table, fold, key
from gazecast.tables.writing import write_csv

__all__ = [
    "Header",
    "NoHeader",
    "Table",
    "find_header",
    "first_lines",
    "fold",
    "key",
    "open_text",
    "plain_name",
    "read_columns",
    "read_json",
    "read_rows",
    "read_table",
    "write_csv",
]
