"""The parts of a walk through the real databases. tests/validation/test_walks.py runs them.

walk        the deck of steps, and the end of a walk
validating, piloting, improving, using: the steps, by what people are doing
means       the people, and how they ask, label and crash
tasks       what they are asked, and the model that answers it
books       what they did and saw, and the promises that are held against that
"""
