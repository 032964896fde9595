"""One file at one operating condition: as plain values, as text and as a picture."""

from pathlib import Path
from typing import Any

from geartwin.simulation.dynamics.motion import profile_mean
from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.checks import check_faults
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.operation import is_load_name
from geartwin.simulation.spec.quantities import SPEED, TORQUE
from geartwin.simulation.spec.scenario import Scenario
from geartwin.summaries.gearbox import print_gearbox, summarise_gearbox
from geartwin.summaries.loaded import LoadedTrain, usual_torque
from geartwin.summaries.scenario import print_scenario, summarise_scenario
from geartwin.summaries.subjects import Subject


class Showing:
    """`torque` and `speed` are as they were typed. `gear` chooses the mesh to draw."""

    def __init__(
        self, subject: Subject, torque: str | None, speed: str | None, gear: str | None, equations: bool
    ) -> None:
        self.subject, self.gear, self.equations = subject, gear, None
        self.speeds, torques = _conditions(subject.scenario) if subject.scenario else ([], [])
        if speed:
            self.speeds = [SPEED.parse(speed, "--speed")]
        self.train = None
        if gearbox := subject.gearbox:
            gearbox.check_gear(gear, ())
            torques = torques or [load.torque for load in gearbox.loads]
            highest = _torque(gearbox, torque) if torque else max(torques, default=0.0)
            self.train = LoadedTrain(gearbox, float(highest) or usual_torque(gearbox))
            if subject.kind == "scenario" and subject.scenario and self.train.structure:
                _check_damage(subject.scenario)
            if equations:
                from geartwin.simulation.equations.train import equations_of_motion

                self.equations = equations_of_motion(gearbox)

    def summary(self) -> dict[str, Any]:
        """A gearbox's keys stand at the top, whatever file it is in."""
        subject = self.subject
        summary = {"kind": subject.kind, **subject.summary, **(summarise_gearbox(self.train) if self.train else {})}
        if subject.scenario:
            summary["scenario"] = summarise_scenario(subject.scenario)
        if self.equations:
            from geartwin.summaries.equations import summarise_equations

            summary |= summarise_equations(self.equations)
        return summary

    def print(self) -> None:
        """The equations alone, if they were asked for."""
        if self.equations:
            from geartwin.summaries.equations import print_equations

            print_equations(self.equations)
            return
        if self.subject.print:
            self.subject.print()
        if self.subject.scenario:
            print_scenario(self.subject.scenario)
        if self.train:
            print_gearbox(self.train, max(self.speeds, default=None))

    def draw(self, path: Path) -> None:
        """Write the picture whole."""
        from geartwin.plots.style import save

        if self.subject.plot:
            save(self.subject.plot(), path)
            return
        from geartwin.plots.sheet import plot_gearbox

        assert self.train is not None
        save(plot_gearbox(self.train, self.speeds, self.subject.scenario, self.gear), path)


def _torque(gearbox: Gearbox, text: str) -> float:
    torque = gearbox.torque_of(text) if is_load_name(text) else TORQUE.parse(text, "--torque")
    if not torque:
        raise InputError(f'--torque is {text}, but teeth have a stiffness only under load. Give one such as "40 N*m".')
    return torque


def _conditions(scenario: Scenario) -> tuple[list[float], list[float]]:
    """Its distinct mean speeds, and its mean torques."""
    conditions, duration = scenario.operation.conditions, scenario.recording.duration
    speeds = {profile_mean(speed, duration) for speed, _ in conditions}
    return sorted(speeds), [profile_mean(scenario.gearbox.torque_of(torque), duration) for _, torque in conditions]


def _check_damage(scenario: Scenario) -> None:
    """Refuse what `simulate` would."""
    for faults in scenario.health_states:
        check_faults(scenario.gearbox, faults)
    if scenario.life:
        from geartwin.simulation.damage.checks import check_life

        check_life(scenario.gearbox, scenario.life)
