"""The largest input that is accepted. Anything past these is refused at once."""

TEETH = 1_000
STAGES = 8
PLANETS = 12
SENSORS = 32
HOUSING_MODES = 64
SPEED = 21_000.0  # rad/s, about 200,000 rpm
TORQUE = 1e8  # N·m
SAMPLE_RATE = 1e6  # Hz
DURATION = 3_600.0  # s, of one simulated recording
SAMPLES = 200_000_000  # in one simulated recording, over all channels
RECORDINGS = 10_000_000  # in one scenario
LIVES = 100_000  # in one scenario
DATA_SET_BYTES = 2e12
YAML_BYTES = 4_000_000
YAML_DEPTH = 32
YAML_NODES = 500_000  # with aliases expanded
