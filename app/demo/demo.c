// A small spelling checker to try Ticktree on. It makes up a language, has three threads check
// pages of text in it, and suggests a word for each misspelling.
//
// It is several times slower than it need be. The profile shows why; the end of this file has the
// answer.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_SIZE = 16,
    DICTIONARY_WORDS = 4000,
    BUCKETS = 4096,
    THREADS = 3,
    PAGES_PER_THREAD = 120,
    WORDS_PER_PAGE = 1500,
    PAGES_PER_TYPO = 10,
};

typedef struct Entry {
    char word[WORD_SIZE];
    struct Entry *next;
} Entry;

typedef struct {
    Entry entries[DICTIONARY_WORDS];
    Entry *buckets[BUCKETS];
} Dictionary;

typedef struct {
    pthread_t thread;
    const Dictionary *dictionary;
    uint64_t random;
    long words, corrected;
} Checker;

static unsigned next_random(uint64_t *state, unsigned limit) {
    *state = *state * 6364136223846793005U + 1;
    return (unsigned)(*state >> 33) % limit;
}

static void invent_word(char *word, uint64_t *random) {
    static const char consonants[] = "bdfgklmnprstvz", vowels[] = "aeiou";
    unsigned syllables = 3 + next_random(random, 4);
    for (unsigned i = 0; i < syllables; i++) {
        *word++ = consonants[next_random(random, sizeof consonants - 1)];
        *word++ = vowels[next_random(random, sizeof vowels - 1)];
    }
    *word = '\0';
}

static unsigned hash_word(const char *word) {
    return (unsigned)strlen(word) % BUCKETS;
}

static void merge_halves(Entry *entries, size_t half, size_t count, Entry *spare) {
    size_t left = 0, right = half;
    for (size_t i = 0; i < count; i++) {
        int left_first =
            right == count || (left < half && strcmp(entries[left].word, entries[right].word) <= 0);
        spare[i] = entries[left_first ? left++ : right++];
    }
    memcpy(entries, spare, count * sizeof *entries);
}

static void sort_words(Entry *entries, size_t count, Entry *spare) {
    if (count < 2)
        return;
    sort_words(entries, count / 2, spare);
    sort_words(entries + count / 2, count - count / 2, spare);
    merge_halves(entries, count / 2, count, spare);
}

static void build_dictionary(Dictionary *dictionary) {
    static Entry spare[DICTIONARY_WORDS];
    uint64_t random = 1;
    for (int i = 0; i < DICTIONARY_WORDS; i++)
        invent_word(dictionary->entries[i].word, &random);
    sort_words(dictionary->entries, DICTIONARY_WORDS, spare);
    for (int i = 0; i < DICTIONARY_WORDS; i++) {
        Entry *entry = &dictionary->entries[i];
        Entry **bucket = &dictionary->buckets[hash_word(entry->word)];
        entry->next = *bucket;
        *bucket = entry;
    }
}

static const Entry *look_up(const Dictionary *dictionary, const char *word) {
    for (const Entry *entry = dictionary->buckets[hash_word(word)]; entry; entry = entry->next) {
        int i = 0;
        while (word[i] && word[i] == entry->word[i])
            i++;
        if (word[i] == entry->word[i])
            return entry;
    }
    return NULL;
}

// How many letters must be added, dropped or replaced to turn one word into the other.
static int edit_distance(const char *from, const char *to) {
    int row[WORD_SIZE] = {0}, length = 0;
    for (; to[length]; length++)
        row[length + 1] = length + 1;
    for (; *from; from++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            int replaced = diagonal + (*from != to[i - 1]);
            int shifted = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[length];
}

// Rare and slow: these calls make a few pages take longer than the rest.
static const char *suggest(const Dictionary *dictionary, const char *word) {
    const char *best = NULL;
    int least = 3;
    for (int i = 0; i < DICTIONARY_WORDS; i++) {
        int distance = edit_distance(word, dictionary->entries[i].word);
        if (distance < least) {
            least = distance;
            best = dictionary->entries[i].word;
        }
    }
    return best;
}

static void write_page(Checker *checker, char page[][WORD_SIZE], int typos) {
    for (int i = 0; i < WORDS_PER_PAGE; i++) {
        unsigned choice = next_random(&checker->random, DICTIONARY_WORDS);
        memcpy(page[i], checker->dictionary->entries[choice].word, WORD_SIZE);
    }
    for (int i = 0; i < typos; i++)
        page[next_random(&checker->random, WORDS_PER_PAGE)][2] = 'x';
}

static void check_page(Checker *checker, char page[][WORD_SIZE]) {
    for (int i = 0; i < WORDS_PER_PAGE; i++) {
        checker->words++;
        if (!look_up(checker->dictionary, page[i]) && suggest(checker->dictionary, page[i]))
            checker->corrected++;
    }
}

static void check_pages(Checker *checker) {
    char page[WORDS_PER_PAGE][WORD_SIZE];
    for (int number = 1; number <= PAGES_PER_THREAD; number++) {
        write_page(checker, page, number % PAGES_PER_TYPO ? 0 : number / PAGES_PER_TYPO);
        check_page(checker, page);
    }
}

static void *run_helper(void *checker) {
    pthread_setname_np(pthread_self(), "helper");
    check_pages(checker);
    return NULL;
}

int main(void) {
    static Dictionary dictionary;
    build_dictionary(&dictionary);

    // The main thread is the first checker.
    Checker checkers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        checkers[i] = (Checker){.dictionary = &dictionary, .random = 2 + (uint64_t)i};
        if (i > 0 && pthread_create(&checkers[i].thread, NULL, run_helper, &checkers[i]) != 0)
            return EXIT_FAILURE;
    }
    check_pages(&checkers[0]);

    long words = 0, corrected = 0;
    for (int i = 0; i < THREADS; i++) {
        if (i > 0)
            pthread_join(checkers[i].thread, NULL);
        words += checkers[i].words;
        corrected += checkers[i].corrected;
    }
    printf("Checked %ld words and corrected %ld.\n", words, corrected);
    return EXIT_SUCCESS;
}

// The answer: most of the time is in look_up(), where a call should take nanoseconds and takes
// microseconds. hash_word() looks only at a word's length, so four buckets hold all the words.
