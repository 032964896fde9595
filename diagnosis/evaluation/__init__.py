"""Diagnosis methods compared on equal terms: folds, scores and their table."""
