"""The log's tables. A released step never changes: a new version is a new step at the end."""

# Times inside a meeting are whole milliseconds from its start.
_VERSION_1 = (
    """CREATE TABLE meetings (
        key INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        stream TEXT NOT NULL,
        run TEXT NOT NULL,                -- one run of one stream: speaker ids mean the same within it
        title TEXT,
        state TEXT NOT NULL CHECK (state IN ('forming', 'open', 'closed', 'cut')),
        started REAL NOT NULL,            -- POSIX time
        slips TEXT NOT NULL DEFAULT '[]', -- JSON pairs: from this second on, the wall clock is that far ahead
        length INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX meetings_by_start ON meetings (started)",
    "CREATE INDEX meetings_by_run ON meetings (run)",
    """CREATE TABLE speakers (
        meeting INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
        id TEXT NOT NULL,
        name TEXT,
        person TEXT,
        named_by_user INTEGER NOT NULL DEFAULT 0,
        told_apart INTEGER NOT NULL DEFAULT 0, -- the user moved a turn from or to this speaker
        merged_into TEXT,
        talk INTEGER NOT NULL DEFAULT 0,       -- the sum of its turns, so that listing reads none
        PRIMARY KEY (meeting, id)
    ) WITHOUT ROWID""",
    # In order of end, because live changes touch the turns that end last.
    """CREATE TABLE turns (
        meeting INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
        end INTEGER NOT NULL,
        speaker TEXT NOT NULL,
        start INTEGER NOT NULL,
        PRIMARY KEY (meeting, end, speaker)
    ) WITHOUT ROWID""",
    """CREATE TRIGGER turn_added AFTER INSERT ON turns BEGIN
        UPDATE speakers SET talk = talk + new.end - new.start WHERE meeting = new.meeting AND id = new.speaker;
    END""",
    """CREATE TRIGGER turn_removed AFTER DELETE ON turns BEGIN
        UPDATE speakers SET talk = talk - old.end + old.start WHERE meeting = old.meeting AND id = old.speaker;
    END""",
    # Spans that the user changed. No revision touches them, and nothing at all is written into an erased one.
    """CREATE TABLE edited_spans (
        meeting INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        erased INTEGER NOT NULL,
        PRIMARY KEY (meeting, start, end, erased)
    ) WITHOUT ROWID""",
)

_VERSION_2 = (
    # An imported file's SHA-256, its path, and its channel if only one was heard.
    "ALTER TABLE meetings ADD COLUMN digest TEXT",
    "ALTER TABLE meetings ADD COLUMN source TEXT",
    "ALTER TABLE meetings ADD COLUMN channel INTEGER",
    # It rises whenever the words change, which tells the search index.
    "ALTER TABLE meetings ADD COLUMN passages INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE speakers ADD COLUMN suggested_name TEXT",
    "ALTER TABLE speakers ADD COLUMN suggested_person TEXT",
    """CREATE TABLE corrections (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        meeting INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
        kind TEXT NOT NULL,
        cause INTEGER,  -- the correction in another meeting that led to it
        title TEXT,     -- as it was before, like the next
        started REAL NOT NULL,
        difference TEXT -- JSON: the turns removed, and the turns, spans and speakers added
    )""",
    "CREATE INDEX corrections_by_meeting ON corrections (meeting)",
    """CREATE TABLE former_speakers (
        correction INTEGER NOT NULL REFERENCES corrections ON DELETE CASCADE,
        id TEXT NOT NULL,
        name TEXT,
        person TEXT,
        named_by_user INTEGER NOT NULL,
        told_apart INTEGER NOT NULL,
        merged_into TEXT,
        PRIMARY KEY (correction, id)
    ) WITHOUT ROWID""",
    """CREATE TABLE voices (
        meeting INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
        speaker TEXT NOT NULL,
        voice INTEGER NOT NULL, -- the same for one person in all meetings
        kept REAL NOT NULL,     -- POSIX time, like the next
        expires REAL NOT NULL,
        model TEXT NOT NULL,
        seconds REAL NOT NULL,
        vector BLOB NOT NULL,   -- little-endian 32-bit floats
        PRIMARY KEY (meeting, speaker)
    )""",
    # Figures that took long to count, and a checksum of the speakers whom they were counted from.
    """CREATE TABLE tallies (
        meeting INTEGER PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
        signature INTEGER NOT NULL,
        figures TEXT NOT NULL
    )""",
    # The commit that closes a meeting also queues it, so no crash comes between the two.
    """CREATE TABLE outbox (
        meeting INTEGER NOT NULL REFERENCES meetings ON DELETE CASCADE,
        target TEXT NOT NULL,
        message TEXT NOT NULL DEFAULT (lower(hex(randomblob(12)))), -- the same in each attempt
        PRIMARY KEY (meeting, target)
    ) WITHOUT ROWID""",
    """CREATE TRIGGER meeting_closed AFTER UPDATE OF state ON meetings WHEN new.state IN ('closed', 'cut') BEGIN
        INSERT OR IGNORE INTO outbox (meeting, target) VALUES (new.key, 'folder'), (new.key, 'webhook');
    END""",
)

# A stream or an import, in any process, may still work with a roster that holds someone who has been forgotten.
_VERSION_3 = (
    "CREATE TABLE forgotten (person TEXT PRIMARY KEY) WITHOUT ROWID",
    """CREATE TRIGGER forgotten_added BEFORE INSERT ON speakers WHEN new.person IN forgotten BEGIN
        INSERT INTO speakers (meeting, id) VALUES (new.meeting, new.id);
        SELECT raise(IGNORE);
    END""",
    """CREATE TRIGGER forgotten_named BEFORE UPDATE OF person, suggested_person ON speakers
    WHEN new.person IN forgotten OR new.suggested_person IN forgotten BEGIN
        SELECT raise(IGNORE);
    END""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_VERSION_1, _VERSION_2, _VERSION_3)
"""Step n takes a log from version n to n + 1."""
