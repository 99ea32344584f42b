/* What a verification task links against. `reach` stands in for these, so their bodies never run.
   In a file of their own they are neither inlined nor folded. */
#define INPUT(name, type) \
    __attribute__((noipa)) type __VERIFIER_nondet_##name(void) { volatile type any = 0; return any; }

INPUT(bool, _Bool)
INPUT(char, char)
INPUT(uchar, unsigned char)
INPUT(short, short)
INPUT(ushort, unsigned short)
INPUT(int, int)
INPUT(uint, unsigned)
INPUT(long, long)
INPUT(ulong, unsigned long)
INPUT(longlong, long long)
INPUT(ulonglong, unsigned long long)
INPUT(float, float)
INPUT(double, double)

__attribute__((noipa)) void __VERIFIER_assume(int holds) { while (!holds) {} }
__attribute__((noipa, weak)) void reach_error(void) { for (;;) {} }
__attribute__((noipa, weak)) void abort(void) { __builtin_trap(); }
