"""A partial evaluator of Python: it runs a function's syntax tree on stand-ins for its arrays and numbers.

What is known is evaluated, calls are inlined, and control flow on data or over long ranges becomes regions.

    source, scopes             a function's tree, and which variables are live where
    expressions, statements    the tree's nodes; `loops` decides how each loop is made
    operations, calls          what operators, attributes and calls do to values; `builtins` and `maths` stand in there
    regions, iteration         branches and loops; `forms` joins the state of two paths, and `lists` may grow there
    outside                    all that the function reads from its arguments and globals
    labelled                   what is refused on an object of pandas or xarray
    reports                    what it prints and raises
"""

from .evaluator import Evaluator as Evaluator
