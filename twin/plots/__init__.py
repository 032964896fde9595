"""Every picture that geartwin draws."""
