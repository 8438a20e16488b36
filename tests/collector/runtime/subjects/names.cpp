// Functions whose symbols are mangled.
#include "../../programs/common.h"

namespace shapes {
template <typename Number> struct Box {
    __attribute__((noinline)) Number area(Number side) const {
        return KEEP(side * side);
    }
};
} // namespace shapes

int main(int argc, char **) {
    shapes::Box<int> small;
    shapes::Box<long> large;
    return small.area(argc) + small.area(argc) - 2 * (int)large.area(argc);
}
