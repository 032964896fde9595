"""The twin's own RUL estimator: particles of damage and growth constants, weighed by simulated signatures."""
