"""The Landlock back end, for Linux 5.19 or later. It needs no program and no privilege.

Landlock decides which files a command can read and write. A supervisor decides on the calls in
which Landlock has no say. Both are set up by a launcher in a Python of its own, which loads only
this folder and the standard library.
"""
