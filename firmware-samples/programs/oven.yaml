# An oven that warms while its relay is closed, stepped every 10 ms.
inputs:
  reading: { at: ADC1.DR, bits: [0, 11], range: [200, 2500], start: 1500 }
outputs:
  relay: { at: GPIOA.ODR, bits: 0 }
period: 10ms
waits:
  ADC1.SR: 20us
  delay: 2ms

initial: cooling
states:
  cooling:
    assume: prev(reading) - 20 <= reading && reading <= prev(reading)
    next: [{ to: warming, when: relay == 1 }, { to: cooling, when: relay == 0 }]
  warming:
    assume: prev(reading) <= reading && reading <= prev(reading) + 100
    next: [{ to: warming, when: relay == 1 }, { to: cooling, when: relay == 0 }]
