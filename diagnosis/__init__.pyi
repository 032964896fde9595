from .examples import Examples as Examples
from .model import Model as Model
from .model import Training as Training
from .registry import METHODS as METHODS
from .registry import method_name as method_name
from .registry import model_type as model_type
from .registry import train as train
from .result import Diagnosis as Diagnosis
