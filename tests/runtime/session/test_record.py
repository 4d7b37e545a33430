"""The record's bounds."""

import os
import time

from hookseal.runtime.session.record import MAX_CHANGES, Change, SessionRecord, Start
from hookseal.runtime.session.state import SessionFile


def record(name="one"):
    return SessionRecord(SessionFile(os.environ, name))


def test_past_its_bound_it_keeps_the_newest_and_knows_that_it_is_not_whole():
    record().add([Change(f"{n}.py", "edit") for n in range(MAX_CHANGES)])
    assert record().is_whole()
    record().add([Change("last.py", "edit")])
    changes = record().changes()
    assert (len(changes), changes[0].file, changes[-1].file) == (MAX_CHANGES, "1.py", "last.py")
    assert not record().is_whole()


def test_a_file_that_is_edited_again_takes_no_more_room():
    for _ in range(400):
        record().add([Change("a.py", "edit")])
    (change,) = record().changes()
    assert change.serial == 400


def test_calls_that_never_end_do_not_pile_up():
    for number in range(100):
        record().update(open={str(number): Start("", number, 0)})
    assert list(record().open_calls()) == [str(number) for number in range(68, 100)]


def test_a_new_session_clears_away_those_of_last_week(home):
    record("old").add([Change("a.py", "edit")]), record("recent").add([Change("a.py", "edit")])
    folder = home / ".local/state/hookseal/sessions"
    os.utime(folder / "old.json", (0, time.time() - 8 * 24 * 3600))
    record("new").add([Change("a.py", "edit")])
    assert sorted(path.name for path in folder.glob("*.json")) == ["new.json", "recent.json"]
