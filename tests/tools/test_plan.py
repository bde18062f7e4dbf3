import pytest


@pytest.mark.parametrize(
    "steps",
    [
        ["[x] Look", "[>] Fix", "Test"],
        "1. [X] Look\n\n- [>] Fix\n[] Test",
        [
            {"step": "Look", "status": "completed"},
            {"status": "in_progress", "content": "Fix"},
            {"id": 3, "text": "Test"},
        ],
    ],
)
async def test_steps_are_shown_one_a_line_with_their_marks(agent, steps):
    trace = (await agent.call("plan", steps=steps)).trace
    assert (trace.kind, trace.subject, trace.outcome) == ("plan", "Fix", "1 of 3 done")
    assert trace.detail == "[x] Look\n[>] Fix\n[ ] Test"


async def test_an_empty_plan_gets_an_example(agent):
    assert "[>] Find" in (await agent.call("plan", steps=[])).text
