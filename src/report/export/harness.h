static inline void thumbscrew_call(void) {
#define THUMBSCREW_FOUR(each, first) each(first), each(first + 1), each(first + 2), each(first + 3)
#define THUMBSCREW_WORDS(each) THUMBSCREW_FOUR(each, 0), THUMBSCREW_FOUR(each, 4), THUMBSCREW_FOUR(each, 8)
#ifdef __ARM_PCS_VFP
#define THUMBSCREW_ALL(word, single) THUMBSCREW_WORDS(word), THUMBSCREW_FOUR(single, 12), \
    THUMBSCREW_FOUR(single, 16), THUMBSCREW_FOUR(single, 20), THUMBSCREW_FOUR(single, 24)
#else
#define THUMBSCREW_ALL(word, single) THUMBSCREW_WORDS(word)
#endif
#define THUMBSCREW_WORD_TYPE(index) uint32_t
#define THUMBSCREW_SINGLE_TYPE(index) float
#define THUMBSCREW_WORD_AT(index) thumbscrew_arguments.words[index]
#define THUMBSCREW_SINGLE_AT(index) thumbscrew_arguments.singles[index]
    /* The calling convention lets a function ignore the arguments that it does not have. */
    typedef void (*entry_type)(THUMBSCREW_ALL(THUMBSCREW_WORD_TYPE, THUMBSCREW_SINGLE_TYPE));
    entry_type volatile entry = (entry_type)(void (*)(void))THUMBSCREW_ENTRY;
    THUMBSCREW_BEGIN();
    entry(THUMBSCREW_ALL(THUMBSCREW_WORD_AT, THUMBSCREW_SINGLE_AT));
    THUMBSCREW_END();
}

static inline void thumbscrew_play(const struct thumbscrew_benchmark *benchmark) {
    const struct thumbscrew_input *input = benchmark->inputs;
    for (uint32_t done = 0; done < benchmark->iterations; input++) {
        uint32_t value = (uint32_t)(uintptr_t)input->base + input->value;
        if (input->kind == THUMBSCREW_BYTE) {
            volatile uint8_t *at = (volatile uint8_t *)input->at;
            *at = (uint8_t)((*at & ~input->mask) | value);
        } else if (input->kind == THUMBSCREW_WORD) {
            volatile uint32_t *at = (volatile uint32_t *)input->at;
            *at = (*at & ~input->mask) | value;
        } else if (input->kind == THUMBSCREW_RIG) {
            THUMBSCREW_OUTSIDE((const char *)input->base, input->mask, input->value);
        } else {
            thumbscrew_call();
            done++;
        }
    }
}
