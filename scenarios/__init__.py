"""Ready gearboxes and scenarios, as YAML files beside this one."""
