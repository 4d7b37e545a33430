import pytest
from todolint.hooks import TOOL

from hookseal.installer.testing import feed_edit


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_the_model_is_told_of_a_bare_todo(agent, tmp_path):
    assert "T001" in feed_edit(TOOL, agent, "app.py", "# TODO: later\n", tmp_path).text
    assert feed_edit(TOOL, agent, "app.py", "# TODO(#7): later\n", tmp_path).text == ""
