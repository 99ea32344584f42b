/* A PID controller and its plant in software floating point: calls, IT blocks and short branches. */
#include <stdint.h>

extern volatile uint32_t result;

struct pid { float kp, ki, kd, integral, previous; };

static float clamp(float x, float limit) { return x > limit ? limit : x < -limit ? -limit : x; }

__attribute__((noinline)) static float step(struct pid *pid, float error, float dt) {
    pid->integral = clamp(pid->integral + error * dt, 40);
    float slope = (error - pid->previous) / dt;
    pid->previous = error;
    return clamp(pid->kp * error + pid->ki * pid->integral + pid->kd * slope, 100);
}

void work(void) {
    struct pid pid = {2.5f, 0.8f, 0.05f, 0, 0};
    double position = 0, speed = 0;
    uint32_t noise = 1, sum = 0;
    for (uint32_t turn = 0; turn < 200000; turn++) {
        noise = noise * 1664525 + 1013904223;
        float measured = (float)position + (float)(noise >> 24) / 512;
        float drive = step(&pid, (turn & 1024 ? 20 : -15) - measured, 0.01f);
        speed += (drive - 1.7 * speed) * 0.01;
        position += speed * 0.01;
        sum = sum * 31 + (int32_t)(drive * 256);
    }
    result = sum;
}
