"""Which of a recording's channels are those that a model knows."""

from geartwin.simulation.errors import InputError


def channel_rows(name: str, channels: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    """The row of each `wanted` channel in the recording `name`. Channels with none of their names go by position."""
    if len(channels) == len(wanted) and set(channels).isdisjoint(wanted):
        return list(range(len(wanted)))
    if missing := next((each for each in wanted if each not in channels), None):
        raise InputError(
            f'{name} has no channel "{missing}". The machine is known by {", ".join(wanted)}: '
            "give the same sensors throughout."
        )
    return [channels.index(each) for each in wanted]
