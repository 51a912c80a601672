"""The script in docs/api.md, today's and the first release's, against a real server.

Only the set-up of a new installation and the labels bypass it.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from blindcheck.judges import parse_config, to_toml
from blindcheck.records.verify import load, verify
from tests.endpoint import prefers, serve
from tests.needs import ROOT
from tests.scene import JUDGE, items
from tests.server import until
from tests.upgrade.released import release_files

SET_UP = """
import json
from accounts import actions, links
from accounts.models import Link, User
from judging.actions import save_endpoint
lead = User.objects.create_user("lead", is_admin=True)
actions.create_project(actor=lead, name="Project")
save_endpoint(name="Loopback", base_url="{url}")
print(json.dumps([links.create_token(actor=lead, name="script"), links.issue(Link.Purpose.DEMO, lead)]))
"""


def label_until_it_ends(script, sign_in_link, server):
    """Simulated labels, given as the desk's own script gives them."""
    session = requests.Session()
    desk = server + re.search(r"/label/[-\w]+/", session.get(sign_in_link).text)[0]
    headers = {"Accept": "application/json", "X-CSRFToken": session.cookies["csrftoken"]}

    def label_what_there_is():
        state = session.post(desk, headers=headers).json()
        while state["hand"]:
            card = state["hand"][0]
            answer = int(card["html"].index("right ") > card["html"].index("wrong "))
            state = session.post(desk, {"token": card["token"], "answer": answer}, headers=headers).json()
        return script.poll() is not None

    until(label_what_there_is, 120)


def todays_page():
    return (ROOT / "docs" / "api.md").read_text()


def released_page():
    with release_files() as files:
        return files.extractfile("docs/api.md").read().decode()


@pytest.mark.slow
@pytest.mark.parametrize("page", [todays_page, released_page])
def test_the_documented_script_takes_a_file_to_a_passed_gate(page, server, cli, environment, tmp_path):
    (source,) = re.findall(r"```python\n(.*?)```", page(), re.DOTALL)
    (tmp_path / "validate.py").write_text(source)
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items(300))))
    (tmp_path / "judge.toml").write_text(to_toml(parse_config(JUDGE)))
    with serve(prefers(min)) as endpoint:  # It is always right, since the script leaves the seed to chance.
        server.start()
        token, link = json.loads(cli("shell", "-v", "0", "-c", SET_UP.format(url=endpoint.url)).stdout)
        path = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])
        given = environment | {"BLINDCHECK_SERVER": server.url, "BLINDCHECK_TOKEN": token, "PATH": path}
        command = [sys.executable, "validate.py", "items.jsonl", "judge.toml"]
        with subprocess.Popen(command, env=given, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as script:
            try:
                assert script.stdout.readline().startswith("Registered")
                label_until_it_ends(script, server.url + link, server.url)
            finally:
                script.kill()
            output = script.stdout.read()
    assert (script.returncode, output.split(".")[0]) == (0, "Passed"), output
    record = load(tmp_path / "record.json")
    assert verify(record, parse_config(JUDGE).canonical()).holds
    assert (record["criteria"]["registered"], min(record["n_pos"], record["n_neg"]) >= 50) == (True, True)

    environment["BLINDCHECK_TOKEN"] = token
    (tmp_path / "judge.toml").write_text(to_toml(parse_config(JUDGE | {"rubric": "Which is kinder?"})))
    changed = cli("gate", "--server", server.url, "--judge", "judge.toml")
    assert (changed.returncode, "No record holds" in changed.stdout) == (1, True)
