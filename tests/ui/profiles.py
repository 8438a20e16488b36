"""Small profiles whose figures can be worked out by hand."""

TIMER = "\n======== Timer frequency unknown, Times are in Megaticks ========\n"

# Calls and func time of each function, and the calls on each edge. The total is 1,000 ticks.
FUNCTIONS = {"main": (0, 1000, 50), "parse": (2, 300, 100), "lex": (40, 200, 200),
             "render": (5, 650, 250), "blit": (100, 400, 400)}
EDGES = {("main", "parse"): 2, ("main", "render"): 5, ("parse", "lex"): 40,
         ("render", "blit"): 100}

# 100 samples. `copy` has 10 below `load` and 50 below `draw`.
STACKS = """main 5
main;load 15
main;load;copy 10
main;draw 20
main;draw;copy 50
"""


def trace_log(functions=None, edges=None):
    """The text of a trace.log. `functions` maps a name to its calls, tree time and func time."""
    functions, edges = (functions, edges or {}) if functions else (FUNCTIONS, EDGES)
    lines = []
    for name, figures in sorted(functions.items()):
        lines.append("-" * 18)
        lines += [f"\t{calls:5}\t{caller}" for (caller, callee), calls in edges.items()
                  if callee == name]
        lines.append("\t".join([name, *map(str, figures)]))
        lines += [f"\t{calls:5}\t{callee}" for (caller, callee), calls in edges.items()
                  if caller == name]
    return "\n".join(lines) + "\n" + TIMER


def many_functions(count):
    """A trace.log of f1 to f`count`, in which the func time of each is its number."""
    return trace_log({f"f{i}": (0, i, i) for i in range(1, count + 1)})
