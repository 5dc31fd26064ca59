"""The server's advice names requests and their options, where a command would serve this user."""

import re

_COMMANDS = {
    r"PUT /v1/fleets/([^/]+)/failure-types/(.+)\.$": r"`railcast failure-types set \1 \2`.",
    r"PUT /v1/fleets/([^/]+)\.$": r"`railcast fleets set \1 --timezone ZONE`.",
    r"POST /v1/text/classifiers/([^/]+)/train.*job": r"`railcast classifiers train \1 FILE`",
    r"GET /v1/fleets/([^/]+)/(\w+) lists": r"`railcast \2 list \1` lists",
    r"GET /v1/(jobs|keys) lists": r"`railcast \1 list` lists",
}
_OPTIONS = "column|date_format|decimal|encoding|header|method|repeats|set|train_from"
# The first two choices pass over what is quoted from the user's file.
_OPTION = re.compile(rf"""\B'.*?'\B|\B".*?"\B|(?:(?<= )|(&))({_OPTIONS})=|`({_OPTIONS})`""")


def _as_flag(found: re.Match[str]) -> str:
    joined, with_value, alone = found.groups()
    if not (with_value or alone):
        return found[0]
    flag = f"--{with_value or alone}".replace("_", "-")
    return flag if alone else f"{' ' if joined else ''}{flag} "


def in_commands(advice: str) -> str:
    for request, command in _COMMANDS.items():
        advice = re.sub(request, command, advice)
    return _OPTION.sub(_as_flag, advice)
