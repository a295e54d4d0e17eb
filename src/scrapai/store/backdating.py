"""Makes a SQLite database look older, so that a sample can have days of history at once."""

from sqlalchemy import Connection, Text, func, type_coerce, update

from scrapai.store.database import Database
from scrapai.store.tables import UtcDateTime, metadata


def backdate(db: Database, days: int) -> None:
    def shift(connection: Connection) -> None:
        for table in metadata.sorted_tables:
            # Only the date is recomputed, since SQLite would round the microseconds away.
            earlier = {
                column: func.date(column, f"-{days} days", type_=Text)
                + func.substr(type_coerce(column, Text), 11, type_=Text)
                for column in table.c
                if isinstance(column.type, UtcDateTime)
            }
            if earlier:
                connection.execute(update(table).values(earlier))

    db.write(shift)
