"""Where jobs are kept: one small interface, on SQLite and on Redis."""
