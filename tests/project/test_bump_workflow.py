"""The steps of the example workflow that publish its answer, run by the real gh against a server of our own."""

import http.server
import json
import os
import shutil
import socketserver
import subprocess
import threading
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from projects import ROOT

WORKFLOW = yaml.safe_load((ROOT / "examples/workflows/bump.yml").read_text())
BOT = "github-actions[bot]"


class _Comments(http.server.BaseHTTPRequestHandler):
    """Those of one pull request, one to a page."""

    def do_GET(self):
        page = int(parse_qs(urlsplit(self.path).query).get("page", ["1"])[0])
        more = f'<https://127.0.0.1{urlsplit(self.path).path}?page={page + 1}>; rel="next"'
        own = [
            {"id": page, "user": {"login": user}, "body": body} for user, body in self.server.comments[page - 1 : page]
        ]
        self._answer(own, more if page < len(self.server.comments) else "")

    def do_POST(self):
        assert self.path.endswith("/repos/team/project/issues/7/comments")
        self.server.comments.append((BOT, self._body()))
        self._answer({})

    def do_PATCH(self):
        number = int(self.path.partition("/repos/team/project/issues/comments/")[2])
        self.server.comments[number - 1] = (BOT, self._body())
        self._answer({})

    def _body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def _answer(self, value, link=""):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Link", link)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


def run_step(job, name, folder, **variables):
    (step,) = (one for one in WORKFLOW["jobs"][job]["steps"] if one.get("name") == name)
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "PINS": "uv.lock"} | variables
    subprocess.run(["bash", "-e", "-c", step["run"]], cwd=folder, env=variables, check=True)


@pytest.mark.skipif(not shutil.which("gh"), reason="gh is not installed")
def test_it_updates_its_own_comment_and_no_other(project):
    socket = project.temporary / "gh"
    project.file(".config/gh/config.yml", f"version: '1'\nhttp_unix_socket: {socket}\n")
    variables = {"GH_HOST": "127.0.0.1", "GH_ENTERPRISE_TOKEN": "none", "GH_REPO": "team/project", "NUMBER": "7"}
    variables |= {"GH_NO_UPDATE_NOTIFIER": "1", "DO_NOT_TRACK": "1"}
    mark = "<!-- dsroundtrip-bump uv.lock -->\n"
    before = [(BOT, "Coverage is 91%."), ("someone", f"{mark}I copied this.")]
    after = (BOT, "<!-- dsroundtrip-bump docs/uv.lock -->\nOf another file.")
    with socketserver.UnixStreamServer(str(socket), _Comments) as server:
        server.comments = list(before)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            for answer in ("WORSE", 'BETTER: `id` "$(id)" {owner} é'):
                project.file("summary.md", answer)
                run_step("comment", "Write or update the comment", project.folder, **variables)
                server.comments[3:] = server.comments[3:] or [after]
                assert server.comments == [*before, (BOT, mark + answer), after]
        finally:
            server.shutdown()


def test_a_forks_pull_request_gets_its_answer_with_no_token_that_can_write(project):
    jobs = WORKFLOW["jobs"]
    assert [name for name, job in jobs.items() if "write" in job.get("permissions", {}).values()] == ["comment"]
    assert "&& github.event.pull_request.head.repo.full_name == github.repository" in jobs["comment"]["if"]
    page = project.folder / "page.md"
    run_step("bump", "Show the answer on the run's page", project.folder, GITHUB_STEP_SUMMARY=str(page))
    project.file("report/summary.md", "WORSE")
    run_step("bump", "Show the answer on the run's page", project.folder, GITHUB_STEP_SUMMARY=str(page))
    assert page.read_text() == "dsroundtrip gave no answer. The log of its run says why.\nWORSE"
