use super::*;
use crate::value::{Words, forward_domain};

/// One chip's registers, in a world that does the usual unless told otherwise.
struct Board {
    target: Target,
    devices: Devices,
    kept: FxHashMap<Address, u32>,
    world: Option<u32>,
    asked: Vec<u32>,
    now: u64,
}

impl Domain for Board {
    type Word = u32;
    type Bit = bool;
    forward_domain!(self => Words);
}

impl Bank for Board {
    fn stored(&mut self, address: Address) -> u32 {
        self.kept.get(&address).copied().unwrap_or(self.devices.reset_value(address))
    }

    fn keep(&mut self, address: Address, value: u32) {
        self.kept.insert(address, value);
    }

    fn outside(&mut self, _: Address, mask: u32, usual: u32) -> u32 {
        self.asked.push(mask);
        self.world.unwrap_or(usual)
    }

    fn now(&mut self) -> u64 {
        self.now
    }
}

impl Board {
    fn new(name: &str) -> Self {
        let target = Target::load(name).unwrap();
        let devices = Devices::new(&target);
        Self { target, devices, kept: FxHashMap::default(), world: None, asked: Vec::new(), now: 0 }
    }

    fn read(&mut self, name: &str, world: Option<u32>) -> u32 {
        let bits = self.target.register(name).unwrap();
        self.world = world;
        bits.of(self.devices.clone().read(self, bits.address))
    }

    fn write(&mut self, name: &str, value: u32) {
        let bits = self.target.register(name).unwrap();
        self.devices.clone().write(self, bits.address, bits.placed(value), bits.mask());
    }
}

const USUAL: Option<u32> = None;
const ZEROS: Option<u32> = Some(0);
const ONES: Option<u32> = Some(u32::MAX);

#[test]
fn a_follower_may_lag_but_never_leads_or_goes_back() {
    let mut board = Board::new("stm32f103");
    assert_eq!(board.read("RCC.CFGR.SWS", ONES), 0);
    board.write("RCC.CFGR", 0b1110);
    let reads = [ZEROS, ZEROS, USUAL, ZEROS].map(|world| board.read("RCC.CFGR.SWS", world));
    assert_eq!(reads, [0, 0, 2, 2]);
}

#[test]
fn a_command_bit_stays_until_the_world_clears_it() {
    let mut board = Board::new("stm32f103");
    assert_eq!(board.read("ADC1.CR2.CAL", ONES), 0);
    board.write("ADC1.CR2", 0b101);
    assert_eq!([ONES, USUAL, ONES].map(|world| board.read("ADC1.CR2", world)), [0b101, 1, 1]);
}

/// RM0360 12.10.3: ADSTART can be set by software, and only hardware clears it.
#[test]
fn writing_zero_does_not_withdraw_a_command() {
    let mut board = Board::new("stm32f030");
    board.write("ADC1.CR", 0b00100);
    board.write("ADC1.CR", 0b10000);
    assert_eq!([ONES, USUAL].map(|world| board.read("ADC1.CR.ADSTART", world)), [1, 0]);
}

/// RM0091 27.8.1: clearing UE resets the status flags, though TE stays set.
#[test]
fn an_acknowledgement_usually_echoes_its_request_but_may_drop() {
    let mut board = Board::new("stm32g071");
    assert_eq!(board.read("USART1.ISR.TEACK", USUAL), 0);
    board.write("USART1.CR1", 0b1001);
    assert_eq!([USUAL, ZEROS].map(|world| board.read("USART1.ISR.TEACK", world)), [1, 0]);
}

#[test]
fn an_event_stays_until_a_one_is_written_to_it() {
    let mut board = Board::new("stm32f407");
    assert_eq!([Some(0b110), USUAL].map(|world| board.read("EXTI.PR", world)), [0b110; 2]);
    board.write("EXTI.PR", 0b011);
    assert_eq!(board.read("EXTI.PR", USUAL), 0b100);
}

#[test]
fn set_and_clear_twins_drive_the_output_and_setting_wins() {
    let mut board = Board::new("stm32f103");
    board.write("GPIOB.ODR", 0b0110);
    board.write("GPIOB.BSRR", 0b0011 << 16 | 0b1001);
    assert_eq!((board.read("GPIOB.ODR", ONES), board.read("GPIOB.BSRR", ONES)), (0b1101, 0));
    let mut board = Board::new("samd21");
    board.write("TC3.INTENSET", 0b11);
    board.write("TC3.INTENCLR", 0b01);
    assert_eq!(["TC3.INTENSET", "TC3.INTENCLR"].map(|name| board.read(name, ONES)), [0b10; 2]);
}

#[test]
fn a_second_view_of_an_output_changes_only_its_own_pins() {
    let mut board = Board::new("cc2650");
    board.write("GPIO.DOUT31_0", 0x10f0);
    board.write("GPIO.DOUT7_4", 0x0100_0001);
    assert_eq!(board.read("GPIO.DOUT31_0", ZEROS), 0x1090);
    assert_eq!(board.read("GPIO.DOUT15_12", ZEROS), 1);
}

#[test]
fn an_adc_has_twelve_bits_until_it_is_left_aligned() {
    let mut board = Board::new("stm32f407");
    assert_eq!(board.read("ADC1.DR", ONES), 0x0fff);
    board.write("ADC1.CR2.ALIGN", 1);
    assert_eq!(board.read("ADC1.DR", Some(0xffff_fff0)), 0xfff0);
}

#[test]
fn a_counter_usually_follows_time_but_may_read_anything() {
    let mut board = Board::new("stm32f103");
    board.write("TIM2.PSC", 71);
    board.write("TIM2.ARR", 999);
    board.now = 72 * 12_345;
    board.write("TIM2.CNT", 990);
    board.now += 72 * 25;
    assert_eq!([USUAL, ONES].map(|world| board.read("TIM2.CNT", world)), [15, 0xffff]);
}

#[test]
fn every_read_asks_the_world_once_for_the_same_bits_or_never() {
    for name in Target::builtin_names() {
        let mut board = Board::new(name);
        let devices = board.devices.clone();
        for &word in devices.models.keys().chain(&[Address(0x5fff_fff0)]) {
            board.asked.clear();
            let free = devices.free_mask(word);
            let [low, high] = [ZEROS, ONES].map(|world| {
                board.world = world;
                devices.read(&mut board, word)
            });
            let mask = devices.outside_mask(word);
            assert_eq!(
                board.asked,
                if mask == 0 { vec![] } else { vec![mask; 2] },
                "{name} {word}"
            );
            assert_eq!((low ^ high) & free, free, "{name} {word}");
        }
    }
}
