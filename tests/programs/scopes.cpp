#include <iostream>
#include <map>
#include <pmutui.h>
#include <stdexcept>
#include <string>

namespace words {
__attribute__((noipa)) int count(const std::string &text)
{
    PMU_SCOPE("count");
    std::map<char, int> seen;
    for (char letter : text)
        seen[letter]++;
    return seen.size();
}
}

int main()
{
    try {
        PMU_SCOPE("throwing");
        throw std::runtime_error("mississippi");
    } catch (const std::exception &error) {
        std::cout << words::count(error.what()) << " letters" << std::endl;
    }
}
