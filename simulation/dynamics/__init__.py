"""The linear structure, and its motion under the mesh forces."""
