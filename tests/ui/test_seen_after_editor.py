"""What the operator writes in $EDITOR is their own edit, and needs no second look."""

from retrogate.screens.review.commands import other_writers

from driving import operator
from support import small_week


async def test_a_seen_item_stays_seen_after_its_text_is_edited_outside(small, monkeypatch):
    def edit(_screen, path, _line=0):
        path.write_text("In my own words\n")

    # Pilot has no terminal to hand over; test_real_terminal.py runs a real editor.
    monkeypatch.setattr(other_writers, "hand_over_to_editor", edit)
    small.draft(small_week(keep=["As the agent put it"]))

    async with operator(small) as ui:
        await ui.press("j", "j")
        place = ui.session.row.place
        ui.session.see(place)
        await ui.press("ctrl+o")
        await ui.sync()
        assert "In my own words" in small.draft_path().read_text()
        assert ui.session.progress.states[place].is_seen
