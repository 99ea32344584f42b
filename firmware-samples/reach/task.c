/* A verification task: a dose is scaled in 16 bits, and wraps for some weights. */
short __VERIFIER_nondet_short(void);
unsigned char __VERIFIER_nondet_uchar(void);
void __VERIFIER_assume(int);
void reach_error(void);

volatile int overweight;

int main(void) {
    short weight = __VERIFIER_nondet_short();
    unsigned char rate = __VERIFIER_nondet_uchar();
    __VERIFIER_assume(weight > 0 && weight <= 300);
    if (weight > 500) overweight = 1;
    short dose = weight * rate;
    if (rate < 120 && dose < 0) reach_error();
    return 0;
}
