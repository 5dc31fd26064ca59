"""The answer to one call."""

from datetime import datetime
from functools import lru_cache

import numpy as np
from scipy.special import expit

from infra import store
from infra.api.layover import Advice, Call, SimilarCase
from infra.api.models import DataSnapshot, Reason
from infra.clock import day_of, zone
from infra.messages.fleet import FleetSnapshot
from model_service.features.loading import load_panel
from model_service.features.panel import Floats
from model_service.layover import signs
from model_service.layover.adviser import Adviser
from model_service.layover.calls import most_similar, words_of
from model_service.layover.stored import LayoverModel
from model_service.tables import ModelDetails, ModelRow
from model_service.upstream import Upstream

SIMILAR, REASONS, _SLIGHTEST_REASON = 5, 5, 0.05


@lru_cache(maxsize=32)
def _model_in(file: str) -> LayoverModel:
    return LayoverModel.model_validate_json(store.path(file).read_bytes())


def advise(
    fleet: FleetSnapshot, failure_type: str, call: Call, active: tuple[ModelRow, ModelDetails] | None
) -> Advice:
    clock = zone(fleet.settings.timezone)
    day = clock.day(instant := clock.instant(call.time))
    now = Upstream.as_it_is(fleet, failure_type)
    data = DataSnapshot.model_validate(active[1].described["data"]) if active else None
    upstream = Upstream.as_trained(fleet, failure_type, data) if data else now
    past = [one for one in upstream.calls() if max(one.known_from, one.day) < day]
    advice = Advice(
        no_fault_probability=None,
        message=(
            "It cannot tell: there is no layover model for this failure type. Train one with the task "
            "`layover`."
        ),
        reasons=[],
        similar=[
            SimilarCase(
                case=one.case,
                train=one.train,
                day=day_of(one.day),
                text=one.text,
                outcome="unnecessary_layover" if one.no_fault else "failure",
                finding=one.finding,
                similarity=similarity,
            )
            for one, similarity in most_similar(past, call.train, call.text, SIMILAR)
        ],
        base_rate=round(sum(one.no_fault for one in past) / len(past), 4) if past else None,
        model=active and active[0].id,
        verdict=active and active[0].verdict,
        in_sample=False,
    )
    if active is None:
        return advice
    model = _model_in(active[1].file)
    if (adviser := model.adviser) is None:
        advice.message = f"It cannot tell. {active[1].described['message'].partition('. Its advice')[0]}."
        return advice

    days, features = upstream.days([call.train]), [sign.feature for sign in adviser.signs]
    panel = load_panel(fleet, days, upstream.marks(), model.codes, {feature.key for feature in features})
    moment = signs.Moments(
        [call.train], np.array([day], np.int32), [instant if isinstance(call.time, datetime) else None]
    )
    rows = signs.rows_before(fleet, panel, days, moment, silent_is_normal=upstream.silent_is_normal)
    if rows[0] < 0:
        cause = f"the train has no logs from the {signs.FRESH_DAYS} days before the call"
        advice.message = (
            f"It cannot tell: {cause if panel.trains else 'there are no logs of a train with this id'}."
        )
        return advice
    of_today = (
        signs.counts_today(fleet, moment)
        if any(not one.days for one in features)
        else ({}, np.zeros(1, np.bool_))
    )
    values, words = signs.values_of(panel, features, rows, *of_today), words_of(call.text)
    chance = float(expit(adviser.log_odds([words], values)[0]))
    advice.no_fault_probability, advice.in_sample = round(chance, 4), day <= model.learned_until
    advice.reasons = _reasons(adviser, words, values)
    share = "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"about {chance:.0%}"
    remarks = {
        f"The workshop would find nothing in {share} of such calls. This is advice, not a clearance.": True,
        "It knows none of the report's words.": words and not adviser.words.keys() & words,
        "The model learned from calls up to a later day, so this is no test of it.": advice.in_sample,
        "The failure type has been redefined since; train anew.": upstream.question.definition
        != now.outline().definition,
    }
    advice.message = " ".join(remark for remark, holds in remarks.items() if holds)
    return advice


def _reasons(adviser: Adviser, words: dict[str, str], values: Floats) -> list[Reason]:
    of_words, of_signs = (2 * share for share in adviser.blend)
    reasons = [
        Reason(
            text=sign.phrase.text(value),
            subject=sign.phrase.subject,
            value=float(f"{value:.6g}"),
            usual=sign.phrase.usual,
            contribution=round(of_signs * part, 3),
        )
        for sign, value, part in zip(
            adviser.signs, values[:, 0].tolist(), adviser.sign_parts(values)[:, 0].tolist(), strict=True
        )
        if sign.phrase and part
    ]
    if part := adviser.text_part(words):
        telling = sorted(
            (word for word in words if adviser.words.get(word, 0) * part > 0),
            key=lambda word: -abs(adviser.words[word]),
        )
        said = (
            f"says {', '.join(words[word] for word in telling[:3])}" if telling else "lacks the usual words"
        )
        reasons.append(
            Reason(
                text=f"The report {said}",
                subject="The report's words",
                value=None,
                usual=None,
                contribution=round(of_words * part, 3),
            )
        )
    strong = [one for one in reasons if abs(one.contribution) >= _SLIGHTEST_REASON]
    return sorted(strong, key=lambda one: -abs(one.contribution))[:REASONS]
