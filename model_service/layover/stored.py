"""A layover model as it is stored: JSON."""

from pydantic import BaseModel

from infra import store
from model_service.features.loading import CodeBook
from model_service.layover.adviser import Adviser


class LayoverModel(BaseModel):
    """As it is stored."""

    adviser: Adviser | None
    codes: CodeBook
    learned_until: int

    def save(self) -> str:
        with store.scratch() as folder:
            (folder / "model.json").write_text(self.model_dump_json(), encoding="utf-8")
            return store.put(folder / "model.json", "models")
