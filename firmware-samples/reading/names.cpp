// Declarations of every shape, for the tests of debug information. Each value is different, so a
// value read from the built image shows whether its name led to the right bits.
#include <stdint.h>

#define KEPT __attribute__((used, noipa))
#define STORED __attribute__((used))

enum class Mode : int8_t { Reverse = -1, Off, Forward };
struct Bits { unsigned ready : 1; int trim : 5; unsigned count : 13; Mode mode; bool on; };
struct Base { uint16_t id; };
struct Limits { float low, high; };
struct Pid : Base {
    float gains[3];
    double sum;
    Limits *limits;
    union { Mode asked; uint32_t word; };
    static int instances;
    int Compute(int error);
    int Compute(float error);
};
struct Shadow : Base { uint16_t id; };
union Narrow { Mode mode; bool on; };
struct Owner { int handle; ~Owner(); };

STORED Bits bits = {1, -3, 5000, Mode::Reverse, true};
STORED Pid pid = {{7}, {1.0f, 2.0f, 4.0f}, 0.5, nullptr, {Mode::Forward}};
STORED Shadow shadow = {{8}, 9};
STORED Narrow narrow = {Mode::Forward};
STORED int16_t grid[2][3] = {{11, 12, 13}, {14, 15, 16}};
STORED int Pid::instances = 21;
namespace left { STORED int speed = 31; }
namespace right { STORED int speed = 32; }

static inline __attribute__((always_inline)) int scaled(int x) {
    return x * left::speed;
}

KEPT int Pid::Compute(int error) {
    static int calls = 41;
    return scaled(error) + calls++;
}
KEPT int Pid::Compute(float error) { return error > 0; }
KEPT Owner::~Owner() { handle = 0; }

extern "C" {
KEPT int64_t wide(int a, int64_t b, char c, int64_t d) { return a + b + c + d; }
KEPT float mixed(float a, double b, float c, int d) { return a + b + c + d; }
KEPT Limits widen(Limits by, int times) { return {by.low * times, by.high}; }
KEPT int split(int a, int b, int c, Limits *p, Bits last) { return a + b + c + !p + last.count; }
KEPT int straddle(int a, int b, int c, Bits last) { return a + b + c + last.count; }
KEPT int owned(Owner owner, int extra) { return owner.handle + extra; }
KEPT int many(int count, ...) { return count; }
}

int main() { return pid.Compute(1); }
