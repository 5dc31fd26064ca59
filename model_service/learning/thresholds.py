"""The risk from which a day is an alert."""

from infra.api.models import Alerting, Catch


def threshold_for(alerting: Alerting, trade_off: list[Catch]) -> float:
    if alerting.threshold:
        return alerting.threshold
    if alerting.failure_cost and alerting.false_alarm_cost:
        return alerting.false_alarm_cost / (alerting.false_alarm_cost + alerting.failure_cost)
    chosen = trade_off[0]
    for catch in trade_off:
        if catch.false_alarms_per_train_year > alerting.false_alarms_per_train_year:
            break
        chosen = catch
    return chosen.threshold
