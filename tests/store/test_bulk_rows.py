"""Rows that are written or read in bulk arrive whole, on both databases."""

from engine.store.bulk_rows import insert_rows, integer_rows
from engine.store.tables.signals import bands


def test_every_row_is_inserted_once_and_read_back_with_all_its_digits(store):
    for count in (0, 1, 49, 50, 999, 1000, 2101):
        rows = [((-1) ** number * (2**63 - 1 - number), count) for number in range(count)]
        with store.write() as db:
            insert_rows(db, bands, rows)
            assert sorted(integer_rows(db, list(bands.columns), bands.c.page_id == count)) == sorted(rows)
