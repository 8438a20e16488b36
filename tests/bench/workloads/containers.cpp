// Work for the C++ compiler: this is compiled, never run.
#include <map>
#include <regex>
#include <string>

std::map<std::string, int> count_words(const std::string &text) {
    std::map<std::string, int> counts;
    const std::regex word("\\w+");
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
        counts[at->str()]++;
    return counts;
}
