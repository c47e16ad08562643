/* The arithmetic of reductions. Integers wrap. An average of floats scales each part first, as NCCL does. */
#include "internal.h"

#include <math.h>
#include <string.h>

struct small_float {
    int exponent_bits, fraction_bits;
    /* Without infinities, the top exponent holds numbers too, and only all ones is not a number. */
    bool has_infinity;
};

size_t type_size(enum comm_type type) {
    static const unsigned char sizes[] = {[I8] = 1,  [U8] = 1,  [I16] = 2,     [U16] = 2,     [I32] = 4,
                                          [U32] = 4, [I64] = 8, [U64] = 8,     [F16] = 2,     [BF16] = 2,
                                          [F32] = 4, [F64] = 8, [F8_E4M3] = 1, [F8_E5M2] = 1, [NO_TYPE] = 0};
    return sizes[type];
}

static int bias(struct small_float format) {
    return (1 << (format.exponent_bits - 1)) - 1;
}

static unsigned all_ones(struct small_float format) {
    return (1u << (format.exponent_bits + format.fraction_bits)) - 1;
}

static unsigned infinity(struct small_float format) {
    return all_ones(format) >> format.fraction_bits << format.fraction_bits;
}

static float widen(unsigned bits, struct small_float format) {
    unsigned magnitude = bits & all_ones(format), one = 1u << format.fraction_bits;
    int exponent = (int)(magnitude >> format.fraction_bits);
    float value = ldexpf((float)(exponent == 0 ? magnitude : one | (magnitude & (one - 1))),
                         (exponent == 0 ? 1 : exponent) - bias(format) - format.fraction_bits);
    if (format.has_infinity ? magnitude >= infinity(format) : magnitude == all_ones(format))
        value = magnitude == infinity(format) ? INFINITY : NAN;
    return bits != magnitude ? -value : value;
}

/* Rounds to nearest even. The 8-bit formats saturate. */
static unsigned narrow(float value, struct small_float format) {
    if (isnan(value))
        return all_ones(format);
    unsigned limit = !format.has_infinity ? all_ones(format) - 1 : infinity(format) - (all_ones(format) < 0x80);
    unsigned magnitude = limit;
    if (!isinf(value)) {
        int exponent = value == 0 || ilogbf(value) < 1 - bias(format) ? 1 - bias(format) : ilogbf(value);
        magnitude = ((unsigned)(exponent + bias(format) - 1) << format.fraction_bits) +
                    (unsigned)rintf(ldexpf(fabsf(value), format.fraction_bits - exponent));
    }
    return (magnitude < limit ? magnitude : limit) | (signbit(value) ? all_ones(format) + 1 : 0);
}

/* `Wide` is what sums and products are made in; unsigned, for integers, so that they wrap. */
#define REDUCE_AS(Stored, Value, Wide, load, store, scale, divisor)                                                    \
    for (size_t i = 0; i < count; i++) {                                                                               \
        Value total = 0;                                                                                               \
        Stored stored;                                                                                                 \
        for (int part = 0; part < parts; part++) {                                                                     \
            memcpy(&stored, first + part * stride + i * sizeof stored, sizeof stored);                                 \
            Value value = (load) * (scale);                                                                            \
            if (part == 0)                                                                                             \
                total = value;                                                                                         \
            else if (reduction == MAXIMUM || reduction == MINIMUM)                                                     \
                total = total != total || (reduction == MAXIMUM ? value > total : value < total) ? value : total;      \
            else                                                                                                       \
                total = (Value)(reduction == PRODUCT ? (Wide)total * (Wide)value : (Wide)total + (Wide)value);         \
        }                                                                                                              \
        total /= (Value)(divisor);                                                                                     \
        stored = (Stored)(store);                                                                                      \
        memcpy((char *)result + i * sizeof stored, &stored, sizeof stored);                                            \
    }                                                                                                                  \
    break

#define INTEGERS(Type) REDUCE_AS(Type, Type, uint64_t, stored, total, 1, ranks)
#define FLOATS(Type) REDUCE_AS(Type, Type, Type, stored, total, (Type)1 / (Type)ranks, 1)
#define SMALL_FLOATS(Stored, format)                                                                                   \
    REDUCE_AS(Stored, float, float, widen(stored, format), narrow(total, format), 1.0f / (float)ranks, 1)

void reduce(void *result, const unsigned char *first, size_t stride, int parts, size_t count, enum comm_type type,
            enum comm_reduction reduction) {
    const struct small_float half = {5, 10, true}, brain = {8, 7, true}, e4m3 = {4, 3, false}, e5m2 = {5, 2, true};
    int ranks = reduction == AVERAGE ? parts : 1;
    switch (type) {
    case I8: INTEGERS(int8_t);
    case U8: INTEGERS(uint8_t);
    case I16: INTEGERS(int16_t);
    case U16: INTEGERS(uint16_t);
    case I32: INTEGERS(int32_t);
    case U32: INTEGERS(uint32_t);
    case I64: INTEGERS(int64_t);
    case U64: INTEGERS(uint64_t);
    case F32: FLOATS(float);
    case F64: FLOATS(double);
    case F16: SMALL_FLOATS(uint16_t, half);
    case BF16: SMALL_FLOATS(uint16_t, brain);
    case F8_E4M3: SMALL_FLOATS(uint8_t, e4m3);
    case F8_E5M2: SMALL_FLOATS(uint8_t, e5m2);
    case NO_TYPE: break;
    }
}
