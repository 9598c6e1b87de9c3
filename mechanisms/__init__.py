"""What a Try can cite. There is a folder for each of the four questions about it.

1. `existence/`: does the mechanism exist, and is it more than a stub?
2. `novelty/`: was it built in this week?
3. `proofs/`: does its test fail without the week's work?
4. `audit/`: is it still in force in later weeks?

`receipts.py` asks the first three for a draft, and is the place to start. All four read the
project through `reading/`, and learn how its tests are run from `runners/`.
"""
