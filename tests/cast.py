"""The same few people for every test: one for each role, two more annotators, and a member of another project."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.models import Membership, Project, Role, User
from labelling import importing

PASSWORD = "a long enough password"


class Cast:
    def __init__(self):
        self.project = Project.objects.create(name="Project")
        self.admin = User.objects.create_user("admin", password=PASSWORD, is_admin=True)
        self.lead = self.person("lead", Role.LEAD)
        self.reviewer = self.person("reviewer", Role.REVIEWER)
        self.annotators = [self.person(f"annotator{number}", Role.ANNOTATOR) for number in (1, 2, 3)]
        self.annotator = self.annotators[0]
        self.other_project = Project.objects.create(name="Other project")
        self.outsider = self.person("outsider", *Role, project=self.other_project)

    def person(self, name, *roles, project=None):
        user = User.objects.create_user(name, password=PASSWORD)
        Membership.objects.bulk_create(Membership(project=project or self.project, user=user, role=r) for r in roles)
        return user

    def dataset(self, rows, name="items.jsonl"):
        upload = SimpleUploadedFile(name, "\n".join(map(json.dumps, rows)).encode())
        return importing.start_import(actor=self.lead, project=self.project, upload=upload)


def client_of(user, **options):
    client = Client(**options)
    client.force_login(user, backend="accounts.backends.Password")
    return client


def queue_fields(rubric="Good?", classes=("pass", "fail"), ordinal=False, candidates=("x",), **fields):
    """A queue's fields. Unless they hold `questions`, it has the one question that the first arguments describe."""
    question = {"rubric": rubric, "classes": classes, "ordinal": ordinal, "compares": len(candidates) > 1}
    return {"questions": [question], "candidates": list(candidates)} | fields


class Tab:
    """An annotator's browser tab at the desk, speaking as the page's script does."""

    def __init__(self, user, queue_id):
        self.client, self.url = client_of(user), f"/label/{queue_id}/"
        self.send()

    def post(self, **fields):
        return self.client.post(self.url, fields, headers={"Accept": "application/json"})

    def send(self, **fields):
        response = self.post(**fields)
        assert response.status_code == 200, response.content
        self.state = response.json()
        self.hand = self.state["hand"]
        self.idle = self.state["idle"] and self.state["idle"]["reason"]

    def answer(self, answer, note="", card=None):
        card = card or self.hand[0]
        self.send(token=card["token"], answer=answer, note=note)
        return card
