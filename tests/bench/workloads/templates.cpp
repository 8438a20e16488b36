// Ordinary use of the standard library, which gives megabytes of debug information.
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <unordered_map>
#include <vector>

extern "C" unsigned long work(unsigned long seed) {
    std::vector<std::string> words;
    for (int i = 0; i < 12000; i++) {
        std::ostringstream word;
        word << std::hex << ((seed = seed * 6364136223846793005UL + 1) >> 44);
        words.push_back(word.str());
    }
    std::sort(words.begin(), words.end());
    const std::regex pattern("([a-f]+)[0-9]{2,}");
    std::map<std::string, int> letters;
    std::unordered_map<std::string, int> counts;
    for (const std::string &word : words) {
        std::smatch match;
        if (std::regex_search(word, match, pattern))
            letters[match[1]]++;
        counts[word]++;
    }
    return seed + letters.size() + counts.size();
}
