"""Carries a change to an enrolled person through every meeting, and through what an undo would bring back."""

from livediar_service.meetings.store.database import Database

IS_PERSON = "(person = ?1 OR (person IS NULL AND folded(name) = folded(?2)))"


def rename(person: str, old_name: str, name: str, db: Database) -> int:
    """Speakers who were given the old name by hand become that person too. Returns the meetings changed."""
    change, terms = f"SET person = ?1, name = ?3 WHERE {IS_PERSON}", (person, old_name, name)
    db.execute("DELETE FROM forgotten WHERE person = ?", (person,))  # Deleting their clips must have failed.
    db.execute(f"UPDATE former_speakers {change}", terms)
    db.execute("UPDATE speakers SET suggested_name = ? WHERE suggested_person = ?", (name, person))
    return len(set(db.execute(f"UPDATE speakers {change} RETURNING meeting", terms)))


def forget(person: str, name: str, erase_name: bool, db: Database) -> int:
    """Take the name out of every meeting, or else keep it there as a plain label. Their voice vectors go either way."""
    theirs = (
        "SELECT voice FROM voices JOIN speakers AS own ON own.meeting = voices.meeting AND own.id = speaker"
        f" WHERE (own.meeting, coalesce(merged_into, id)) IN (SELECT meeting, id FROM speakers WHERE {IS_PERSON})"
    )
    db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (person,))
    db.execute(f"DELETE FROM voices WHERE voice IN ({theirs})", (person, name))
    db.execute(
        "UPDATE speakers SET suggested_name = NULL, suggested_person = NULL WHERE suggested_person = ?", [person]
    )
    if not erase_name:
        # Marking it as the user's choice keeps the diariser, which withdraws the name next, from changing it.
        keep = "SET person = NULL, named_by_user = 1 WHERE person = ?"
        db.execute(f"UPDATE former_speakers {keep}", (person,))
        return len(set(db.execute(f"UPDATE speakers {keep} RETURNING meeting", (person,))))
    db.execute(f"UPDATE former_speakers SET person = NULL, name = NULL WHERE {IS_PERSON}", (person, name))
    erase = (
        "UPDATE speakers SET person = NULL, name = NULL, named_by_user ="
        f" meeting IN (SELECT key FROM meetings WHERE state IN ('closed', 'cut')) WHERE {IS_PERSON} RETURNING meeting"
    )
    return len(set(db.execute(erase, (person, name))))


def clear_forgotten(db: Database) -> None:
    """For a daemon's start, when nothing else is at work with an older roster."""
    db.execute("DELETE FROM forgotten")
