/* What tests see and steer: counts, recorded arguments, knobs and injected failures. */
#include "internal.h"

#include <stdio.h>

enum { MAX_SYMBOLS = 512, MAX_RULES = 16, NAME_BYTES = 64, TEXT_BYTES = 256 };

int64_t emu_knobs[EMU_KNOBS];
static int64_t tallies[EMU_TALLIES], costs[EMU_COSTS];

/* Taken last of all locks. */
static pthread_mutex_t record_lock = PTHREAD_MUTEX_INITIALIZER;

static struct record {
    char symbol[NAME_BYTES];
    int64_t calls;
    uint64_t arguments[EMU_MAX_ARGUMENTS];
} records[MAX_SYMBOLS];

static struct rule {
    char symbol[NAME_BYTES];
    int64_t skip, times;
    int code;
    bool sticky;
} rules[MAX_RULES];

static size_t rule_count;
static int64_t all_calls, misuses;
static char last_failed[NAME_BYTES], last_misuse[TEXT_BYTES];
static bool tracing;
static __thread const char *current_call = "queued work";

static int64_t from_environment(const char *name, int64_t otherwise) {
    const char *text = getenv(name);
    return text != NULL && *text != '\0' ? strtoll(text, NULL, 10) : otherwise;
}

void emu_set(int knob, int64_t value) {
    if (knob == EMU_DEVICES && value > EMU_MAX_DEVICES)
        value = EMU_MAX_DEVICES;
    __atomic_store_n(&emu_knobs[knob], value, __ATOMIC_RELAXED);
}

/* Turns the knobs that make a kind of machine. Gives false for an unknown one. */
int emu_profile(const char *name) {
    static const struct {
        const char *name;
        enum emu_knob knob;
        int64_t value;
    } rows[] = {
        {"ascend-310p", EMU_OLD_RELEASE, 1},          {"ascend-310p", EMU_NO_GRAPHS, 1},
        {"ascend-310p", EMU_EVENT_LIMIT, 1023},       {"hip-6", EMU_OLD_RELEASE, 1},
        {"container", EMU_NO_HOST_VIRTUAL_MEMORY, 1}, {"no-peer-access", EMU_NO_PEER_ACCESS, 1},
    };
    bool known = false;
    for (size_t row = 0; row < EMU_COUNT(rows); row++) {
        if (strcmp(rows[row].name, name) == 0) {
            emu_set(rows[row].knob, rows[row].value);
            known = true;
        }
    }
    return known;
}

__attribute__((constructor)) static void set_defaults(void) {
    for (int knob = EMU_DELAY_MICROS; knob < EMU_KNOBS; knob++)
        emu_set(knob, 0);
    emu_set(EMU_DEVICES, from_environment("HOTBAY_EMULATOR_DEVICES", 4));
    emu_set(EMU_DEVICE_BYTES, from_environment("HOTBAY_EMULATOR_DEVICE_BYTES", INT64_C(16) << 30));
    emu_set(EMU_PINNED_LIMIT, INT64_C(64) << 30);
    tracing = from_environment("HOTBAY_EMULATOR_TRACE", 0) != 0;
    const char *profile = getenv("HOTBAY_EMULATOR_PROFILE");
    if (profile != NULL && *profile != '\0' && !emu_profile(profile))
        fprintf(stderr, "emulator: there is no profile '%s'; see the emulators' README.\n", profile);
}

void emu_tally(enum emu_tally tally, int64_t change) {
    __atomic_add_fetch(&tallies[tally], change, __ATOMIC_RELAXED);
}

int64_t emu_live(int tally) {
    return __atomic_load_n(&tallies[tally], __ATOMIC_RELAXED);
}

void emu_spend(enum emu_cost cost, int64_t change) {
    __atomic_add_fetch(&costs[cost], change, __ATOMIC_RELAXED);
}

int64_t emu_spent(int cost) {
    return __atomic_load_n(&costs[cost], __ATOMIC_RELAXED);
}

/* A symbol is known by its name without a version, so cuMemAlloc stands for cuMemAlloc_v2 as well. */
static void plain_name(char plain[NAME_BYTES], const char *symbol) {
    size_t length = strnlen(symbol, NAME_BYTES - 1);
    if (length > 3 && strncmp(symbol + length - 3, "_v", 2) == 0)
        length -= 3;
    memcpy(plain, symbol, length);
    plain[length] = '\0';
}

static struct record *record_of(const char *symbol) {
    char plain[NAME_BYTES];
    plain_name(plain, symbol);
    size_t hash = 0;
    for (const char *c = plain; *c != '\0'; c++)
        hash = hash * 31 + (unsigned char)*c;
    for (size_t probe = 0; probe < MAX_SYMBOLS; probe++) {
        struct record *record = &records[(hash + probe) % MAX_SYMBOLS];
        if (record->symbol[0] == '\0')
            strcpy(record->symbol, plain);
        if (strcmp(record->symbol, plain) == 0)
            return record;
    }
    abort();
}

static const struct rule *rule_due(const char *plain) {
    const struct rule *due = NULL;
    for (struct rule *rule = rules; rule < rules + rule_count; rule++) {
        if (rule->times == 0 || (rule->symbol[0] != '\0' && strcmp(rule->symbol, plain) != 0))
            continue;
        if (rule->skip > 0) {
            rule->skip--;
        } else if (due == NULL) {
            rule->times--;
            due = rule;
        }
    }
    return due;
}

void emu_lose(int device, int code) {
    LOCKED;
    lose_device(device, code != 0 ? code : traits.illegal_address);
}

int emu_enter(const char *symbol, int usual_failure, const uint64_t *arguments) {
    current_call = symbol;
    if (tracing)
        fprintf(stderr, "emulator: %s(%#lx, %#lx, %#lx, %#lx)\n", symbol, arguments[0], arguments[1], arguments[2],
                arguments[3]);
    pthread_mutex_lock(&record_lock);
    struct record *record = record_of(symbol);
    all_calls++;
    record->calls++;
    memcpy(record->arguments, arguments, sizeof record->arguments);
    const struct rule *due = rule_due(record->symbol);
    int code = 0;
    bool sticky = due != NULL && due->sticky;
    if (due != NULL) {
        code = due->code != 0 ? due->code : sticky ? traits.illegal_address : usual_failure;
        snprintf(last_failed, sizeof last_failed, "%s", symbol);
    }
    pthread_mutex_unlock(&record_lock);
    if (sticky) {
        struct context *context = emu_context_current();
        emu_lose(context != NULL ? context->device : 0, code);
    }
    return code;
}

void emu_misuse(const char *what) {
    pthread_mutex_lock(&record_lock);
    misuses++;
    snprintf(last_misuse, sizeof last_misuse, "%s: %s", current_call, what);
    if (tracing)
        fprintf(stderr, "emulator: misuse in %s\n", last_misuse);
    pthread_mutex_unlock(&record_lock);
}

static const char *explain(int status) {
    switch (status) {
    case EMU_NOT_INITIALIZED: return "the library is not initialised";
    case EMU_INVALID_DEVICE: return "no such device";
    case EMU_NO_CONTEXT: return "no live context is current";
    case EMU_WRONG_CONTEXT: return "a handle of another context";
    case EMU_INVALID_HANDLE: return "an unknown or destroyed handle";
    case EMU_NOT_REGISTERED: return "not registered";
    case EMU_NOT_PERMITTED: return "called from a host function";
    case EMU_ILLEGAL_STATE: return "not allowed in this state";
    default: return status <= EMU_CAPTURE_UNSUPPORTED ? "illegal in a capture" : "an invalid argument";
    }
}

int emu_translate(int result, const int (*table)[2], size_t rows, int otherwise) {
    if (result >= 0)
        return result;
    if (result <= EMU_INVALID_VALUE)
        emu_misuse(explain(result));
    for (size_t row = 0; row < rows; row++) {
        if (table[row][0] == result)
            return table[row][1];
    }
    return otherwise;
}

/* Lets `skip` calls of the symbol pass, then fails `times` of them. The empty symbol matches every call. */
int emu_fail(const char *symbol, int64_t skip, int64_t times, int code, int sticky) {
    pthread_mutex_lock(&record_lock);
    size_t index = 0;
    while (index < rule_count && rules[index].times != 0)
        index++;
    if (index < MAX_RULES) {
        rules[index] = (struct rule){.skip = skip, .times = times, .code = code, .sticky = sticky != 0};
        plain_name(rules[index].symbol, symbol);
        rule_count += index == rule_count;
    }
    pthread_mutex_unlock(&record_lock);
    return index < MAX_RULES ? EMU_OK : EMU_OUT_OF_MEMORY;
}

void emu_clear_failures(void) {
    pthread_mutex_lock(&record_lock);
    rule_count = 0;
    pthread_mutex_unlock(&record_lock);
}

/* Gives the number of calls, and the arguments of the last. The empty symbol counts every call. */
int64_t emu_calls(const char *symbol, uint64_t *arguments) {
    pthread_mutex_lock(&record_lock);
    int64_t calls = all_calls;
    if (*symbol != '\0') {
        const struct record *record = record_of(symbol);
        calls = record->calls;
        memcpy(arguments, record->arguments, sizeof record->arguments);
    }
    pthread_mutex_unlock(&record_lock);
    return calls;
}

void emu_last_failed(char text[TEXT_BYTES]) {
    pthread_mutex_lock(&record_lock);
    strcpy(text, last_failed);
    pthread_mutex_unlock(&record_lock);
}

int64_t emu_misuses(char text[TEXT_BYTES]) {
    pthread_mutex_lock(&record_lock);
    int64_t count = misuses;
    strcpy(text, last_misuse);
    pthread_mutex_unlock(&record_lock);
    return count;
}

/* Forgets everything that a test has set or caused, but not what is alive. */
void emu_reset(void) {
    pthread_mutex_lock(&record_lock);
    memset(records, 0, sizeof records);
    rule_count = 0;
    all_calls = misuses = 0;
    last_failed[0] = last_misuse[0] = '\0';
    pthread_mutex_unlock(&record_lock);
    set_defaults();
    LOCKED;
    for (int device = 0; device < EMU_MAX_DEVICES; device++)
        lose_device(device, 0);
    release_stalls();
}
