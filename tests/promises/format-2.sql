-- A collection as format 2 stores it. This file never changes.
PRAGMA application_id = 1297044044;
PRAGMA user_version = 2;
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
INSERT INTO settings VALUES ('domain', 'art');
INSERT INTO settings VALUES ('fields', '48a773c74ea27021374b00eafe9b6541');
INSERT INTO settings VALUES ('reading', '{"private": ["valuation"], "hdu": null, "plane": [], "size": null, "layouts": [{"source": "/museum/works.csv", "columns": {"id": "id", "title": "title", "document": "documents", "maker": "artist", "date": "date"}, "header": ["id", "title", "artist", "date", "valuation", "documents"], "notes": [], "sheet": "", "units": {}}]}');
INSERT INTO settings VALUES ('graph', '811dcf61433165ba95d8fe73a5efeafa');
INSERT INTO settings VALUES ('edition', '889E0D822F254010');
INSERT INTO items VALUES ('1967.2', NULL, NULL, '{"title": "The Drove Road", "artist": "Léonce Tavrier", "date": "1859"}', 'works.csv', '{"valuation": "priceless"}', NULL, NULL, NULL, '{"table": "/museum/works.csv", "id": "id", "title": "title", "maker": "artist", "date": "date"}');
INSERT INTO items VALUES ('1923.1', NULL, NULL, '{"title": "A Woman in Black", "artist": "Joris Aelbrouck", "date": "1562"}', 'works.csv', '{}', NULL, NULL, NULL, '{"table": "/museum/works.csv", "id": "id", "title": "title", "maker": "artist", "date": "date"}');
INSERT INTO documents VALUES ('essay.txt', '/museum/essay.txt', 'essay', '1ce6927fb9ad8342c49a9c9dba096d74bae2d6d36355ce97baf35256dfa93cf5 #2', '', '');
INSERT INTO documents VALUES ('minutes.txt', '/museum/minutes.txt', 'minutes', '0420adb997f8df5bebef5aa5b700c1f5972f574501d3ff96d61f8f39d142a4f6 #2', '', '');
INSERT INTO links VALUES ('essay.txt', '1923.1');
INSERT INTO passages VALUES (1, NULL, '1967.2', NULL, '', 'The Drove Road. Léonce Tavrier. 1859', 0, 'afe849a0313c8c570e19ff6ec7b349d9');
INSERT INTO passages VALUES (2, NULL, '1923.1', NULL, '', 'A Woman in Black. Joris Aelbrouck. 1562', 0, '1f7fcbc8004c71af488b010c1359e19f');
INSERT INTO passages VALUES (3, 'essay.txt', NULL, NULL, 'essay', 'She wears a gold chain.', 0, '913a903634d7a689489fdaa7412b5184');
INSERT INTO passages VALUES (5, 'minutes.txt', NULL, NULL, 'minutes', 'Committee, 14 March 1967
1. 1967.2 was bought. It is known as the Sheep Run.
2. The stove smokes.
3. Postcards will cost fourpence.', 0, 'bea03d43a9d1b8cda8d47e172c8fa5ae');
INSERT INTO mentions VALUES ('work:1923.1', 2, 'text', 'A Woman in Black', 'work', 'A Woman in Black. Joris Aelbrouck. 1562', 2.0);
INSERT INTO mentions VALUES ('work:1967.2', 1, 'text', 'The Drove Road', 'work', 'The Drove Road. Léonce Tavrier. 1859', 2.0);
INSERT INTO mentions VALUES ('joris aelbrouk', 2, 'text', 'Joris Aelbrouck', 'artist', 'Joris Aelbrouck', 0.0);
INSERT INTO mentions VALUES ('leonce tavrier', 1, 'text', 'Léonce Tavrier', 'artist', 'Léonce Tavrier', 0.0);
INSERT INTO relations VALUES ('work:1923.1', 'joris aelbrouk', 2, 'text', 'made by', 'A Woman in Black: made by Joris Aelbrouck');
INSERT INTO relations VALUES ('work:1967.2', 'leonce tavrier', 1, 'text', 'made by', 'The Drove Road: made by Léonce Tavrier');
INSERT INTO fields VALUES ('1967.2', 'The Drove Road', '1859', 1859, 1859, NULL, NULL, NULL, NULL, NULL, '{"title": "title", "maker": "artist", "date": "date"}');
INSERT INTO fields VALUES ('1923.1', 'A Woman in Black', '1562', 1562, 1562, NULL, NULL, NULL, NULL, NULL, '{"title": "title", "maker": "artist", "date": "date"}');
INSERT INTO makers VALUES ('1967.2', 0, 'Léonce Tavrier', 'leonce tavrier', NULL, NULL, '[null, null, null]');
INSERT INTO makers VALUES ('1923.1', 0, 'Joris Aelbrouck', 'joris aelbrouk', NULL, NULL, '[null, null, null]');
INSERT INTO fields_rows VALUES (1, '1967.2');
INSERT INTO fields_rows VALUES (2, '1923.1');
INSERT INTO fields_words (rowid, id, accession, title, maker, label, medium, cells, notes) VALUES (1, '1967·2 ', '', 'drove road ¶', 'leonce tavrier', '', '', 'leonce tavrier ¶ 1859 ¶', '');
INSERT INTO fields_words (rowid, id, accession, title, maker, label, medium, cells, notes) VALUES (2, '1923·1 ', '', 'a woman in black ¶', 'joris aelbrouk', '', '', 'jori aelbrouck ¶ 1562 ¶', '');
INSERT INTO graph_sources VALUES (1, 1, '1923.1', NULL, '[["joris aelbrouk", 1, "Joris Aelbrouck", "artist", 0]]');
INSERT INTO graph_sources VALUES (2, 1, '1967.2', NULL, '[["leonce tavrier", 1, "Léonce Tavrier", "artist", 0]]');
INSERT INTO graph_sources VALUES (3, 0, 'essay.txt', NULL, '[]');
INSERT INTO graph_sources VALUES (4, 0, 'minutes.txt', NULL, '[["shep run", 3, "Sheep Run", "other", 0]]');
INSERT INTO graph_words (rowid, words) VALUES (3, 'a chain gold she wears');
INSERT INTO graph_words (rowid, words) VALUES (4, '1 14 1967 2 3 as bougt comite cost fourpence is it known march postcards run shep smokes stove the was wil');
INSERT INTO name_tallies VALUES ('joris aelbrouk', 1, 'Joris Aelbrouck', 'artist', 0, 1);
INSERT INTO name_tallies VALUES ('leonce tavrier', 1, 'Léonce Tavrier', 'artist', 0, 1);
INSERT INTO name_tallies VALUES ('shep run', 3, 'Sheep Run', 'other', 0, 1);
INSERT INTO names VALUES ('joris aelbrouk', 'aelbrouk', 'Joris Aelbrouck', 'artist', '[]');
INSERT INTO names VALUES ('leonce tavrier', 'tavrier', 'Léonce Tavrier', 'artist', '[]');
INSERT INTO additions VALUES (1, '2026-12-31T03:12:12Z', '["works.csv"]', '{"domain": "art", "reading": null, "scaling": null, "declared": null, "image_encoder": null, "text_encoder": null}');
INSERT INTO additions VALUES (2, '2026-12-31T03:12:12Z', '["minutes.txt"]', '{"domain": "art", "reading": "{\"private\": [\"valuation\"], \"hdu\": null, \"plane\": [], \"size\": null, \"layouts\": [{\"source\": \"/museum/works.csv\", \"columns\": {\"id\": \"id\", \"title\": \"title\", \"document\": \"documents\", \"maker\": \"artist\", \"date\": \"date\"}, \"header\": [\"id\", \"title\", \"artist\", \"date\", \"valuation\", \"documents\"], \"notes\": [], \"sheet\": \"\", \"units\": {}}]}", "scaling": null, "declared": null, "image_encoder": null, "text_encoder": null}');
INSERT INTO additions VALUES (3, '2026-12-31T03:12:12Z', '["minutes.txt"]', '{"domain": "art", "reading": "{\"private\": [\"valuation\"], \"hdu\": null, \"plane\": [], \"size\": null, \"layouts\": [{\"source\": \"/museum/works.csv\", \"columns\": {\"id\": \"id\", \"title\": \"title\", \"document\": \"documents\", \"maker\": \"artist\", \"date\": \"date\"}, \"header\": [\"id\", \"title\", \"artist\", \"date\", \"valuation\", \"documents\"], \"notes\": [], \"sheet\": \"\", \"units\": {}}]}", "scaling": null, "declared": null, "image_encoder": null, "text_encoder": null}');
INSERT INTO replaced VALUES (1, 'item', '1967.2', NULL, NULL);
INSERT INTO replaced VALUES (1, 'item', '1923.1', NULL, NULL);
INSERT INTO replaced VALUES (1, 'document', 'essay.txt', NULL, NULL);
INSERT INTO replaced VALUES (1, 'links', '1923.1', '[]', NULL);
INSERT INTO replaced VALUES (2, 'document', 'minutes.txt', NULL, NULL);
INSERT INTO replaced VALUES (3, 'document', 'minutes.txt', '{"document": {"source": "minutes.txt", "path": "/museum/minutes.txt", "title": "minutes", "digest": "dddb33f2e7f09928ec5746e6566cf4523a7b122f648a128b365a126f66324d60 #2", "author": "", "year": ""}, "passages": [{"text": "Committee, 14 March 1967\n1. 1967.2 was bought. It is known as the Sheep Run.\n2. The stove smokes.", "context": "minutes", "page": null, "navigation": false, "id": 4, "source": "minutes.txt", "item": null, "reference": "minutes"}]}', NULL);
