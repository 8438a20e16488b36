// Calls early() only when it has an argument, so that a second run without one damages trace.log.
int early(int x) { return x + 1; }

int always(int x) { return x * 2; }

int main(string[] arguments)
{
    return always(arguments.length > 1 ? early(1) : 0) < 0;
}
