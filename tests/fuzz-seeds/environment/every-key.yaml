period: 1ms
inputs:
  temp: &sensor {at: ADC1.DR, bits: [0, 11], type: u16, range: [0, 63], start: 16}
  frame: {at: USART1.DR, values: [1, 'A']}
  status: {at: 0x40013800, each_read: true}
outputs:
  heater: {at: GPIOA.ODR, bits: 5}
variables:
  n: {start: 0, range: [0, 9]}
initial: [idle]
states:
  idle: {assume: temp <= prev(temp), next: [{to: idle, when: heater, set: {n: n + 1}}]}
waits: {USART1.SR: 90us}
loops: {control_step+4: 8}
stubs: {"svc:1": {cost: 10, returns: [0, 1]}}
deadlines: {control_step: 50us}
masked: 5us
waive: [main]
