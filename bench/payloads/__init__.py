"""The programs that are timed: their text, their inputs and the results that they must give."""
