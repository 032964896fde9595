from .campaign import scenario_recordings as scenario_recordings
from .damage.ageing import age_unit as age_unit
from .mesh.pair import gear_pairs as gear_pairs
from .mesh.pair import pair_force as pair_force
from .mesh.stiffness import mesh_stiffness as mesh_stiffness
from .simulator import Simulator as Simulator
from .truth import Truth as Truth
