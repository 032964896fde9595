from .descriptions import read_gearbox as read_gearbox
from .descriptions import read_scenario as read_scenario
from .simulation.errors import InputError as InputError
from .simulation.recording import Recording as Recording
from .simulation.recording import Tacho as Tacho
from .simulation.spec.gearbox import Gearbox as Gearbox
from .simulation.spec.scenario import Scenario as Scenario
