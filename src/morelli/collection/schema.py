"""The stored format, as append-only migrations. Its version is the number that have run."""

import sqlite3
from pathlib import Path

from morelli.collection.checksums import renew_checksums
from morelli.collection.conversions import renew_entity_keys, trace_to_tables
from morelli.errors import CollectionError

APPLICATION_ID = 0x4D4F524C  # "MORL"

_INITIAL = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE items (
    id TEXT PRIMARY KEY,
    label TEXT, -- a person's latest correction, or else `listed`
    description TEXT,
    metadata TEXT NOT NULL,
    source TEXT NOT NULL,
    private TEXT NOT NULL,
    ra REAL,
    dec REAL,
    listed TEXT, -- the label that the files gave
    origins TEXT NOT NULL -- its table, and the columns of its label, title and description
);
CREATE INDEX items_by_label ON items (label, id);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    label TEXT NOT NULL,
    made TEXT NOT NULL
);
CREATE INDEX corrections_by_item ON corrections (item);
CREATE TABLE copies (digest TEXT PRIMARY KEY, format TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE thumbprints (
    copy TEXT PRIMARY KEY REFERENCES copies ON DELETE CASCADE,
    pixels BLOB NOT NULL
);
CREATE TABLE views (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    copy TEXT NOT NULL REFERENCES copies,
    part TEXT NOT NULL,
    PRIMARY KEY (item, position)
);
CREATE INDEX views_by_copy ON views (copy);
CREATE INDEX views_by_path ON views (path);

CREATE TABLE documents (
    source TEXT PRIMARY KEY,
    path TEXT NOT NULL,
    title TEXT NOT NULL,
    digest TEXT NOT NULL,
    author TEXT NOT NULL,
    year TEXT NOT NULL
);
CREATE INDEX documents_by_path ON documents (path);
CREATE TABLE links (
    document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    item TEXT NOT NULL, -- outlives its item, or the document would pass for a general source
    PRIMARY KEY (document, item)
);
CREATE INDEX links_by_item ON links (item);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document TEXT REFERENCES documents ON DELETE CASCADE,
    item TEXT REFERENCES items ON DELETE CASCADE,
    page INTEGER, -- or text, where that is how it is printed
    context TEXT NOT NULL,
    text TEXT NOT NULL,
    navigation INTEGER NOT NULL,
    digest TEXT NOT NULL,
    CHECK ((document IS NULL) != (item IS NULL))
);
CREATE INDEX passages_by_document ON passages (document);
CREATE INDEX passages_by_item ON passages (item);
CREATE INDEX passages_by_digest ON passages (digest);
CREATE VIRTUAL TABLE passage_words USING fts5 (
    context, text, content = passages, content_rowid = id,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO passage_words (rowid, context, text) VALUES (new.id, new.context, new.text);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO passage_words (passage_words, rowid, context, text)
    VALUES ('delete', old.id, old.context, old.text);
END;

CREATE TABLE mentions (
    entity TEXT NOT NULL,
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    origin TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    description TEXT NOT NULL,
    weight REAL NOT NULL,
    PRIMARY KEY (entity, passage, origin)
);
CREATE INDEX mentions_by_passage ON mentions (passage);
CREATE TABLE relations (
    head TEXT NOT NULL,
    tail TEXT NOT NULL,
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    origin TEXT NOT NULL,
    kind TEXT NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (head, tail, passage, origin)
);
CREATE INDEX relations_by_tail ON relations (tail);
CREATE INDEX relations_by_passage ON relations (passage);
CREATE TABLE extractions (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    model TEXT NOT NULL,
    PRIMARY KEY (passage, model)
);

CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (kind, stamp, digest)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    job TEXT NOT NULL,
    settings TEXT NOT NULL,
    status TEXT NOT NULL,
    started TEXT NOT NULL,
    updated TEXT NOT NULL
);
CREATE TABLE results (
    key TEXT PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    image TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX results_by_run ON results (run);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    made TEXT NOT NULL,
    answer TEXT NOT NULL
);
CREATE INDEX answers_by_item ON answers (item);
"""

_FIELDS_AND_HISTORY = """
CREATE TABLE fields ( -- derived from the item's metadata, under the setting `fields`
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    title TEXT,
    date TEXT,
    earliest INTEGER,
    latest INTEGER,
    medium TEXT,
    dimensions TEXT,
    height REAL, -- cm
    width REAL,
    accession TEXT,
    columns TEXT NOT NULL
);
CREATE INDEX fields_by_accession ON fields (accession) WHERE accession NOT NULL;
CREATE TABLE makers (
    item TEXT NOT NULL REFERENCES fields ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL, -- under which spellings meet
    role TEXT,
    qualifier TEXT,
    life TEXT NOT NULL,
    PRIMARY KEY (item, position)
);
CREATE INDEX makers_by_key ON makers (key);
CREATE TABLE fields_rows ( -- the number of an item's row in `fields_words`
    id INTEGER PRIMARY KEY,
    item TEXT NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE
);
CREATE VIRTUAL TABLE fields_words USING fts5 ( -- public values, as `text.spelling` writes them
    id, accession, title, maker, label, medium, cells, notes, tokenize = 'ascii', columnsize = 0
);
CREATE TRIGGER fields_row_removed AFTER DELETE ON fields_rows BEGIN
    DELETE FROM fields_words WHERE rowid = old.id;
END;
CREATE INDEX items_by_own_id ON items (json_extract(origins, '$."own id"'))
    WHERE json_extract(origins, '$."own id"') NOT NULL;

CREATE TABLE graph_sources ( -- this and the next three are derived: see derivation.py
    id INTEGER PRIMARY KEY,
    is_item INTEGER NOT NULL,
    name TEXT NOT NULL,
    due INTEGER,
    facts TEXT NOT NULL DEFAULT '[]',
    UNIQUE (is_item, name)
);
CREATE INDEX graph_sources_due ON graph_sources (due) WHERE due NOT NULL;
CREATE VIRTUAL TABLE graph_words USING fts5 (
    words, tokenize = 'ascii', detail = none, columnsize = 0
);
CREATE TABLE name_tallies (
    key TEXT NOT NULL,
    rank INTEGER NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    since INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (key, rank, name, type, since)
) WITHOUT ROWID;
CREATE TABLE names (
    key TEXT PRIMARY KEY,
    anchor TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    generations TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX names_by_anchor ON names (anchor);

CREATE TABLE private_documents ( -- no index and no reader reaches these
    path TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE tags (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    tag TEXT NOT NULL,
    status TEXT NOT NULL, -- suggested, accepted or rejected
    model TEXT NOT NULL,
    score REAL NOT NULL,
    region TEXT NOT NULL,
    PRIMARY KEY (item, tag)
);

CREATE TABLE additions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made TEXT NOT NULL,
    sources TEXT NOT NULL,
    settings TEXT NOT NULL
);
CREATE TABLE replaced (
    addition INTEGER NOT NULL REFERENCES additions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    before TEXT, -- NULL for what the addition brought
    successor TEXT,
    PRIMARY KEY (addition, kind, name)
);
"""

_LINKS = """
ALTER TABLE documents ADD COLUMN date TEXT NOT NULL DEFAULT ''; -- as its metadata state it
ALTER TABLE passages ADD COLUMN position INTEGER NOT NULL DEFAULT 0; -- in its document

CREATE TABLE checksums ( -- see checksums.py
    of_table TEXT NOT NULL,
    of_row INTEGER NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (of_table, of_row)
) WITHOUT ROWID;

CREATE TABLE corrected_links (
    document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    item TEXT NOT NULL,
    linked INTEGER NOT NULL,
    made TEXT NOT NULL,
    PRIMARY KEY (document, item)
);
CREATE INDEX corrected_links_by_item ON corrected_links (item);

ALTER TABLE private_documents ADD COLUMN state TEXT; -- from which it comes back
CREATE TABLE withheld_links (
    path TEXT NOT NULL REFERENCES private_documents ON DELETE CASCADE,
    item TEXT NOT NULL,
    linked INTEGER, -- NULL for a table's link, and else a person's correction
    made TEXT
);

CREATE TABLE link_sources ( -- this and all that follow are derived: see link_keys.py
    id INTEGER PRIMARY KEY,
    document TEXT NOT NULL UNIQUE REFERENCES documents ON DELETE CASCADE,
    due INTEGER NOT NULL DEFAULT 1,
    date TEXT NOT NULL DEFAULT ''
);
CREATE INDEX link_sources_due ON link_sources (due) WHERE due;
CREATE TABLE link_paragraphs (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    line INTEGER NOT NULL,
    item TEXT NOT NULL, -- '' for a work that the collection does not hold
    reason TEXT NOT NULL,
    PRIMARY KEY (passage, line, item)
);
CREATE INDEX link_paragraphs_by_item ON link_paragraphs (item);
CREATE TABLE link_names (
    document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    item TEXT NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    depth INTEGER NOT NULL
);
CREATE INDEX link_names_by_document ON link_names (document);
CREATE INDEX link_names_by_item ON link_names (item);
CREATE INDEX link_names_by_key ON link_names (key);
CREATE VIRTUAL TABLE link_keys USING fts5 ( -- by the item's number in `fields_rows`
    keys, work UNINDEXED, tokenize = 'ascii', detail = none, columnsize = 0
);
CREATE VIRTUAL TABLE link_terms USING fts5vocab (link_keys, row);
CREATE TRIGGER link_keys_removed AFTER DELETE ON fields_rows BEGIN
    DELETE FROM link_keys WHERE rowid = old.id;
END;
CREATE VIRTUAL TABLE link_asked USING fts5 ( -- by the document's number in `link_sources`
    keys, tokenize = 'ascii', detail = none, columnsize = 0
);
CREATE VIRTUAL TABLE link_asked_terms USING fts5vocab (link_asked, row);
CREATE TRIGGER link_source_removed AFTER DELETE ON link_sources BEGIN
    DELETE FROM link_asked WHERE rowid = old.id;
END;

INSERT INTO settings VALUES ('salt', hex(randomblob(16))); -- of the ids of private positions
CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, about TEXT NOT NULL);
CREATE TABLE listings (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    source INTEGER NOT NULL, -- its table, or 0
    place INTEGER NOT NULL, -- among the item's
    id TEXT NOT NULL, -- that the table gives the item
    file TEXT NOT NULL,
    columns TEXT NOT NULL,
    label TEXT,
    said TEXT NOT NULL,
    PRIMARY KEY (item, source)
);
CREATE INDEX listings_by_source ON listings (source, item);
CREATE INDEX listings_by_id ON listings (id) WHERE id != item;
DROP INDEX items_by_own_id;
ALTER TABLE additions ADD COLUMN key TEXT NOT NULL DEFAULT ''; -- of its sources
ALTER TABLE additions ADD COLUMN state TEXT NOT NULL DEFAULT 'done'; -- or open, or undone
ALTER TABLE additions ADD COLUMN is_visible INTEGER NOT NULL DEFAULT 1;

-- In format 2, a title that had been made private could still head its record's further passages.
CREATE TEMP TABLE headed AS
SELECT DISTINCT p.id, item, item || substr(context, length(own.value) + 1) AS context, text
FROM items JOIN json_each(private) own JOIN passages p ON p.item = items.id
WHERE instr(context, own.value || '. — ') = 1;
INSERT INTO passages (item, context, text, navigation, digest)
SELECT item, context, text, 0, lower(hex(randomblob(16))) FROM headed ORDER BY id;
DELETE FROM passages WHERE id IN (SELECT id FROM headed);
UPDATE settings SET value = '' WHERE key = 'graph' AND EXISTS (SELECT 1 FROM headed);
INSERT OR REPLACE INTO settings SELECT 'unswept', 'yes' FROM headed LIMIT 1;
DROP TABLE headed;

CREATE TABLE withheld_answers ( -- as private as what they drew on
    id INTEGER PRIMARY KEY REFERENCES answers ON DELETE CASCADE,
    original TEXT NOT NULL,
    columns TEXT NOT NULL,
    has_document INTEGER NOT NULL
);
CREATE TABLE withheld_runs ( -- how a run stood before some of its results were withheld
    id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    settings TEXT NOT NULL,
    status TEXT NOT NULL,
    columns TEXT NOT NULL,
    has_document INTEGER NOT NULL
);
CREATE TABLE withheld_results (
    key TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES withheld_runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    image TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (key, run, name)
);
-- Each run has a row for every one of its images, also where it reused another's result.
ALTER TABLE results RENAME TO former_results;
CREATE TABLE results (
    key TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    image TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (key, run, name)
);
INSERT INTO results SELECT * FROM former_results WHERE run IN (SELECT id FROM runs) ORDER BY rowid;
DROP TABLE former_results;
CREATE INDEX results_by_run ON results (run);
CREATE TABLE withheld_files (
    name TEXT NOT NULL,
    piece INTEGER NOT NULL,
    columns TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (name, piece)
);
-- Earlier formats left private values in uploads/ and reports/.
INSERT INTO settings SELECT 'erasing', '{}'
WHERE EXISTS (SELECT 1 FROM private_documents) OR EXISTS (
    SELECT 1 FROM settings WHERE key = 'reading' AND json_array_length(value, '$.private')
);
INSERT INTO settings SELECT 'unplacing', 'due' FROM settings
WHERE key = 'reading' AND json_array_length(value, '$.private');
-- They also took "Value ($)" for "Value (£)". What was hidden so stays hidden.
UPDATE settings SET value = json_set(value, '$.private', json((
    SELECT json_group_array(name) FROM (
        SELECT given.value AS name FROM json_each(settings.value, '$.private') given
        UNION SELECT own.key FROM items, json_each(items.private) own
        WHERE own.key GLOB '*[^A-Za-z0-9 _().,:/-]*'
    )
))) WHERE key = 'reading' AND json_array_length(value, '$.private');

-- In `fields`, an open end of a date is NULL.
ALTER TABLE fields ADD COLUMN about INTEGER NOT NULL DEFAULT 0;
ALTER TABLE fields ADD COLUMN nationalities TEXT NOT NULL DEFAULT '[]';
ALTER TABLE makers ADD COLUMN nationality TEXT;
ALTER TABLE makers ADD COLUMN epithet TEXT; -- with which `name` ends

ALTER TABLE answers ADD COLUMN kind TEXT NOT NULL DEFAULT 'answer';
CREATE INDEX answers_by_kind ON answers (kind);
CREATE TABLE answer_works ( -- of a comparison or a tour
    answer INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    named TEXT NOT NULL, -- the item's id at the time
    PRIMARY KEY (answer, item)
);
CREATE INDEX answer_works_by_item ON answer_works (item);
CREATE TABLE texts ( -- a row for each version. Its words and sources are in `answers`
    version INTEGER PRIMARY KEY REFERENCES answers ON DELETE CASCADE,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    style TEXT NOT NULL,
    view TEXT NOT NULL,
    status TEXT NOT NULL,
    author TEXT NOT NULL,
    by_model INTEGER NOT NULL,
    approver TEXT,
    approved TEXT,
    method TEXT NOT NULL, -- differs when a model would write it otherwise
    turn INTEGER NOT NULL, -- rises with each version that a person writes or approves; else 0
    stands INTEGER NOT NULL,
    is_doubtful INTEGER NOT NULL,
    record TEXT NOT NULL, -- a few letters for each value that the record had
    picture TEXT NOT NULL,
    changed TEXT NOT NULL, -- since then: 'record', 'picture' or ''
    urgency INTEGER AS (
        CASE WHEN changed != '' THEN 0 WHEN status = 'approved' THEN 3 ELSE 2 - is_doubtful END
    )
);
CREATE INDEX texts_by_item ON texts (item, style, view);
CREATE INDEX texts_in_queue ON texts (urgency, item, style, view, status, by_model, stands)
    WHERE stands;
CREATE VIRTUAL TABLE text_words USING fts5 ( -- of those that stand, by their versions
    text, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER text_settled AFTER UPDATE OF stands ON texts BEGIN
    DELETE FROM text_words WHERE rowid = old.version;
    INSERT INTO text_words (rowid, text)
    SELECT id, json_extract(answer, '$.answer') FROM answers WHERE id = new.version AND new.stands;
END;
CREATE TRIGGER text_removed AFTER DELETE ON texts BEGIN
    DELETE FROM text_words WHERE rowid = old.version;
END;
"""

MIGRATIONS: list[tuple[str, str]] = [
    ("initial", _INITIAL),
    ("fields and history", _FIELDS_AND_HISTORY),
    ("links and listings", _LINKS),
]
# By the name of a migration: what it does afterwards, that SQL cannot say.
_CONVERSIONS = {"links and listings": (trace_to_tables, renew_entity_keys)}


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Bring the file up to date, all or nothing. A current file is not written to."""
    if _version(connection, path) == len(MIGRATIONS):
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another process may have been first.
        for name, script in MIGRATIONS[_version(connection, path) :]:
            statement = ""
            for line in script.splitlines(keepends=True):  # executescript would commit
                statement += line
                if sqlite3.complete_statement(statement):
                    connection.execute(statement)
                    statement = ""
            for convert in _CONVERSIONS.get(name, ()):
                convert(connection)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        renew_checksums(connection)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(connection: sqlite3.Connection, path: Path) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise CollectionError(
            f"{path.parent} was written by a newer Morelli (format {version}; this one reads up "
            f"to {len(MIGRATIONS)}). Upgrade Morelli to open it."
        )
    return int(version)
