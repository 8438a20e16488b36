// The main thread waits for a std::mutex while another thread sleeps with it.
#include <atomic>
#include <mutex>
#include <thread>

namespace store {
std::mutex guard;
}
static std::atomic<bool> taken;

__attribute__((noipa)) static void compact() {
    std::lock_guard<std::mutex> held(store::guard);
    taken = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

__attribute__((noipa)) static void look_up() {
    std::lock_guard<std::mutex> held(store::guard); // The call site.
    taken = false;
}

int main() {
    std::thread other(compact);
    while (!taken)
        std::this_thread::yield();
    look_up();
    other.join();
}
