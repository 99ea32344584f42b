# Four bytes arrive before each poll, and the real handler takes them.
inputs:
  frame: { at: USART1.DR, type: u8, count: 4 }
outputs:
  served: {}
waits:
  send: 100us
states:
  receiving:
    deliver: { input: frame, interrupt: USART1 }
