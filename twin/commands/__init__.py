"""The commands of the command line, one to a file, and the options that they share."""
