import pytest
from django.test import Client

from accounts import links
from tests.scene import JUDGE, items


class Caller:
    """One person's token. A path with no leading slash is inside the project."""

    def __init__(self, user, project):
        self.token, self.prefix = links.create_token(actor=user, name="test"), f"/api/projects/{project.pk}/"
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.token}"})

    def send(self, method, path, body=None, **files):
        url = path if path.startswith("/") else self.prefix + path
        if files:
            return self.client.post(url, files)
        return getattr(self.client, method)(url, body, content_type="application/json")

    def __call__(self, method, path, body=None, *, status=None, **files):
        response = self.send(method, path, body, **files)
        assert response.status_code in ([status] if status else [200, 201, 204]), response.content
        if response.streaming:
            return b"".join(response.streaming_content).decode()
        return response.json()["detail"] if status else response.content and response.json()


@pytest.fixture
def caller(cast):
    return lambda user: Caller(user, cast.project)


@pytest.fixture
def lead(scene, caller):
    return caller(scene.lead)


@pytest.fixture
def design(scene, lead):
    """The least that makes a validation."""
    judge = lead("post", "judges", {"config": JUDGE, "endpoint_id": scene.endpoint.pk})
    dataset = scene.cast.dataset(items(300))
    return {"dataset_id": dataset.pk, "judge_ids": [judge["id"]], "annotator_ids": [scene.cast.annotator.pk], "seed": 1}
