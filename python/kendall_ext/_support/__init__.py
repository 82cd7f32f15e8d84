"""Arrays, parameters, errors and threads: what every other folder stands on."""
