// Time in the standard library's inlined and compiled code, in a lambda, and under recursion.
#include "spin.h"

#include <algorithm>
#include <vector>

namespace {
unsigned long descend(unsigned long x, int depth);

INLINED unsigned long visit(unsigned long x, int depth) {
    return descend(x, depth - 1) + 1;
}

COMPILED unsigned long descend(unsigned long x, int depth) {
    if (depth > 0)
        return visit(x, depth) * 3;
    SPIN(x, 100000000)
    return x;
}
} // namespace

COMPILED unsigned order(std::vector<unsigned> &values) {
    std::sort(values.begin(), values.end(), [](unsigned a, unsigned b) { // sort
        SPIN(a, 4)
        SPIN(b, 4)
        return a < b;
    });
    return values[0];
}

int main(int argc, char **) {
    std::vector<unsigned> values(600000);
    unsigned x = 1;
    for (unsigned &value : values)
        value = x = x * 1664525 + 1013904223;
    return order(values) + descend(1, argc + 20) == 0;
}
