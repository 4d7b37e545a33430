from hookseal_acme import Acme

from hookseal.installer.testing import check_adapter


def test_it_keeps_the_contract(tmp_path):
    check_adapter("acme", tmp_path)


def test_it_reads_what_the_agent_sends():
    payload = {"event": "beforeTool", "call": {"name": "run", "args": {"command": "ls"}}}
    call, _ = Acme().read(payload, "pre_tool")
    assert (call.tool, call.command) == ("shell", "ls")
