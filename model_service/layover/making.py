"""From a fleet's past calls to a layover model. Nothing is stored here."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from infra.api.models import Importance, ModelRequest, Weight
from infra.jobs.run import Progress
from infra.messages.fleet import FleetSnapshot
from model_service.features.loading import code_book, load_panel
from model_service.features.panel import Feature, Floats, Panel
from model_service.features.wording import Phrase, name_of, phrase
from model_service.layover import signs
from model_service.layover.adviser import PARTS, Adviser
from model_service.layover.calls import words_of
from model_service.layover.judging import Calls, Walk
from model_service.layover.stored import LayoverModel
from model_service.learning.judging import Judgement
from model_service.upstream import Upstream


@dataclass(frozen=True)
class MadeAdviser:
    model: LayoverModel
    judgement: Judgement
    described: dict[str, Any]


def make_adviser(fleet: FleetSnapshot, request: ModelRequest, progress: Progress) -> MadeAdviser:
    upstream, outline = Upstream.pinned(fleet, request.failure_type, request.train_until)
    past, days, codes = upstream.calls(request.train_until), upstream.days(), code_book(fleet, request)
    progress(0.1, "computing features")
    panel = load_panel(fleet, days, upstream.marks(), codes, until=request.train_until)
    moments = signs.Moments(
        [one.train for one in past], np.array([one.day for one in past], np.int32), [one.time for one in past]
    )
    rows = signs.rows_before(fleet, panel, days, moments, silent_is_normal=upstream.silent_is_normal)
    counts, known = signs.counts_today(fleet, moments)
    fresh = rows >= 0
    past, rows = [one for one, kept in zip(past, fresh, strict=True) if kept], rows[fresh]
    counts = {
        code: one[fresh]
        for code, one in sorted(counts.items())
        if codes.allowed is None or code in codes.allowed
    }
    features = signs.candidates(panel, rows, list(counts)) if past else []
    calls = Calls(
        train=panel.train[rows],
        day=moments.day[fresh],
        known_from=np.array([one.known_from for one in past], np.int32),
        no_fault=np.array([one.no_fault for one in past], np.bool_),
        texts=[words_of(one.text) for one in past],
        features=features,
        values=signs.values_of(panel, features, rows, counts, known[fresh]),
    )
    progress(0.5, "testing on later calls")
    judgement = (walk := Walk(calls)).judgement()
    adviser, described = None, {"blend": {}, "features_used": 0, "importance": [], "weights": []}
    if judgement.verdict == "useful":
        adviser, chosen = walk.fitted(np.ones(len(past), np.bool_))
        for sign, at in zip(adviser.signs, chosen, strict=True):
            sign.phrase = _phrase(panel, sign.feature, calls.values[at])
        described = _described(adviser, calls, calls.values[chosen])
    described |= {
        "method": "logistic",
        "message": " ".join([judgement.message, *outline.notes]),
        "evaluation": judgement.evaluation,
        "labels": None,
        "features_considered": len(features),
        "settings": request,
        "data": upstream.data_snapshot(outline, calls.day, trains=len(np.unique(calls.train))),
    }
    return MadeAdviser(
        LayoverModel(adviser=adviser, codes=codes, learned_until=calls.day.max(initial=-1)),
        judgement,
        described,
    )


def _phrase(panel: Panel, feature: Feature, values: Floats) -> Phrase:
    title, usual = panel.titles.get(feature.key.subject, feature.key.name), float(f"{np.nanmean(values):.3g}")
    if not feature.days:
        return Phrase(title, "{} times on the day, before the call", "not known", usual)
    if feature.transform == "against_own":
        return Phrase(
            title, f"its daily {feature.key.measure} is {{}} from the train's normal", "no reading", None
        )
    return phrase(feature, title, usual)


def _described(adviser: Adviser, calls: Calls, values: Floats) -> dict[str, Any]:
    of_words, of_signs = (2 * share for share in adviser.blend)
    spelled = {stem: word for text in calls.texts for stem, word in text.items()}
    sizes = Counter(
        {"The report's words": of_words * np.abs(list(map(adviser.text_part, calls.texts))).mean()}
    )
    weights = [
        Weight(feature=f"The word {spelled[word]}", weight=round(of_words * one, 4))
        for word, one in adviser.words.items()
    ]
    for sign, parts in zip(adviser.signs, adviser.sign_parts(values), strict=True):
        subject = sign.phrase.subject if sign.phrase else ""
        sizes[subject] += of_signs * np.abs(parts).mean()
        name = (
            name_of(sign.feature, subject)
            if sign.feature.days
            else f"{subject}: count on the day, before the call"
        )
        weights.append(Weight(feature=name, weight=round(of_signs * sign.weight, 4)))
    return {
        "blend": dict(zip(PARTS, adviser.blend, strict=True)),
        "features_used": len(weights),
        "importance": [
            Importance(subject=name, share=round(size / sizes.total(), 4))
            for name, size in sizes.most_common()
            if size
        ],
        "weights": sorted(weights, key=lambda one: -abs(one.weight))[:100],
    }
