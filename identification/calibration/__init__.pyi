from .fault_size import FaultSize as FaultSize
from .fault_size import fit_fault_size as fit_fault_size
from .fitting import calibrate as calibrate
from .result import Calibration as Calibration
from .result import Condition as Condition
from .result import Estimate as Estimate
from .result import Score as Score
