"""Adding, removing and inspecting fields, for the command line and the console."""
