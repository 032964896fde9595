"""The phase-free features that a twin keeps of a recording, and what they are expected to be in health."""
