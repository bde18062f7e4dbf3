def start_job(server, command):
    server.reply(calls=[("shell", {"command": command, "background": True})])


async def test_a_background_job_is_counted_shown_and_stopped(server, tui):
    start_job(server, "echo listening on $((8000 + 1)); sleep 60")
    async with tui(size=(80, 24), permission="full") as user:
        await user.ask("serve")
        await user.see("● 1 job")
        await user.press("ctrl+c")
        await user.see("Stop the jobs?")
        await user.press("escape")
        await user.gone("Stop the jobs?")
        await user.send("/jobs")
        await user.see("Background jobs", "listening on 8001", "d stop")
        await user.press("d")
        await user.see("stopped by the user")
        await user.press("escape")
        await user.gone("Background jobs")
        await user.gone("● 1 job")
        server.reply(calls=[("shell", {"command": "read", "job": 1})])
        await user.ask("is it up?")
        assert "job 1 stopped by the user" in server.requests[-1].last


async def test_a_job_that_ends_by_itself_leaves_the_status_line(server, tui, project):
    start_job(server, "until [ -e done ]; do sleep 0.05; done")
    async with tui(permission="full") as user:
        await user.ask("wait")
        await user.see("● 1 job")
        (project / "done").touch()
        await user.gone("● 1 job")
