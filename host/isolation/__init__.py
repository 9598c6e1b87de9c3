"""Running a command on a throwaway version of the project, so that the real one is not written."""
