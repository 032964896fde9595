"""Damage growth under the tooth loads."""
