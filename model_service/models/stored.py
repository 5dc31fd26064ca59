"""A model as it is stored: JSON, with everything frozen that its features and risks depend on."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from infra import store
from model_service.features.loading import CodeBook
from model_service.features.panel import Feature, Key
from model_service.features.wording import Phrase
from model_service.learning.predictor import Learner, Predictor, Scaling
from model_service.learning.trees import Trees


@dataclass(frozen=True)
class Era:
    """Days that the final predictor learned from, and the earlier predictor that had not seen them."""

    first_day: int
    last_day: int
    predictor: Predictor


@dataclass(frozen=True)
class Spread:
    """A feature in training: the share of days below each edge, above the last, and unknown."""

    feature: int
    name: str
    edges: list[float]
    shares: list[float]


@dataclass(frozen=True)
class StoredModel:
    final: Predictor | None
    """None if no labelled day precedes a failure, so that not even a base rate is known."""
    eras: list[Era]
    learned_until: int
    codes: CodeBook
    codes_seen: list[str]
    spreads: list[Spread]
    needs: list[tuple[Key, float]]
    """The variables that nearly every training day had, each with its share of the records' contribution."""

    @property
    def predictors(self) -> list[Predictor]:
        return [*filter(None, [self.final]), *(era.predictor for era in self.eras)]

    @property
    def keys(self) -> set[Key]:
        return {feature.key for predictor in self.predictors for feature in predictor.features}

    def save(self) -> tuple[str, str]:
        """The keys of the model's file, and of a small one with its reasons' phrases."""
        keys = []
        for content in (
            asdict(self),
            [phrase for predictor in self.predictors for phrase in predictor.phrases],
        ):
            with store.scratch() as folder:
                (folder / "model.json").write_bytes(to_json(content, fallback=lambda array: array.tolist()))
                keys.append(store.put(folder / "model.json", "models"))
        return keys[0], keys[1]


def _predictor(saved: dict[str, Any]) -> Predictor:
    learners = [
        Learner(
            one["name"],
            one["bias"],
            None if one["weights"] is None else np.array(one["weights"], np.float32),
            one["trees"] and Trees.of(one["trees"]),
            one["votes"],
        )
        for one in saved["learners"]
    ]
    return Predictor(
        features=[Feature(Key(*key), *rest) for key, *rest in saved["features"]],
        phrases=[Phrase(*one) for one in saved["phrases"]],
        scaling=saved["scaling"]
        and Scaling(**{name: np.array(one, np.float32) for name, one in saved["scaling"].items()}),
        learners=learners,
        blend=saved["blend"],
        bias=saved["bias"],
    )


@lru_cache(maxsize=16)
def load_model(key: str) -> StoredModel:
    saved = from_json(store.path(key).read_bytes())
    return StoredModel(
        final=saved["final"] and _predictor(saved["final"]),
        eras=[Era(era["first_day"], era["last_day"], _predictor(era["predictor"])) for era in saved["eras"]],
        learned_until=saved["learned_until"],
        codes=CodeBook(**saved["codes"]),
        codes_seen=saved["codes_seen"],
        spreads=[Spread(**one) for one in saved["spreads"]],
        needs=[(Key(*key), share) for key, share in saved["needs"]],
    )
