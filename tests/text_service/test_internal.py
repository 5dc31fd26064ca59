import httpx
import pytest
from pydantic import SecretStr
from starlette.testclient import TestClient

from infra import store
from infra.database import migrate, now, writing
from infra.settings import settings
from infra.web.app import SECRET_HEADER
from text_service.app import app
from text_service.classifiers import model_file, versions
from text_service.learning.lesson import learn
from text_service.tables import VersionRow


@pytest.fixture
def peer(monkeypatch) -> httpx.Client:
    migrate()
    monkeypatch.setattr(settings(), "internal_secret", SecretStr("shared"))
    return TestClient(app, "http://text/internal/classifiers", headers={SECRET_HEADER: "shared"})


def test_a_pinned_version_outlasts_a_new_training(peer, fault_rows, tokenizer, tmp_path):
    for number, spell in ((1, str.lower), (2, str.upper)):
        lesson = learn([text for text, _ in fault_rows], [spell(label) for _, label in fault_rows], tokenizer)
        model_file.save(lesson.classifier, tmp_path / "model.npz")
        facts = {"method": "ngram-svm", "labels": lesson.classifier.labels, "rows": {}, "evaluation": {}}
        files = {"model_file": store.put(tmp_path / "model.npz", "text"), "table_file": ""}
        files |= dict.fromkeys(("index_file", "review_file", "learned_file"), "")
        facts |= {"asked_method": "auto", "corrections": 0}
        with writing() as session:
            version = VersionRow(classifier="pinned", version=number, trained=now(), **facts, **files)
            versions.add_as_active(session, version)

    def labels(version):
        return peer.post("/pinned/labels", json={"version": version, "texts": ["door jammed", "qwertz"]})

    assert peer.get("/pinned").json() == {"version": 2, "labels": ["COMPRESSOR", "DOORS", "SIGNALLING"]}
    assert labels(1).json() == {"labels": ["doors", None]}
    assert labels(3).status_code == 404
